"""From the JSON of Kubernetes objects to the facts that the filters read. All of it is pure."""
