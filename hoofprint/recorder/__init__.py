"""Recording what another scheduler did, from files. See docs/recording.md."""
