"""Recording a Kubernetes cluster, and scheduling its pods. See docs/kubernetes.md."""
