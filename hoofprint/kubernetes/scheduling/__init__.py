"""Carries out in a cluster what the log decides. See docs/kubernetes.md."""
