# record only watches the cluster. schedule also places the pods that name `schedulerName`.
mode: record

schedule:
  schedulerName: hoofprint
  # delete or evict. Only evict respects PodDisruptionBudgets.
  preemptBy: delete
  # Gangs need the right to create pods in any namespace. Without it, their pods start one by one.
  gangs: true
  placeholderImage: ""  # by default, Kubernetes's pause image

image:
  repository: hoofprint  # build deploy/Dockerfile, and push it to a registry of yours
  tag: ""  # by default, the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of yours whose key `tokens` has lines of NAME read-only TOKEN. Required.
tokensSecret: ""

# Where the ConfigMaps yunikorn-configs and yunikorn-defaults are. By default, the release's own.
configNamespace: ""

# The label that names a pod's user. Without it, the user is the pod's service account.
userLabel: ""

# For record: whether it may read Events, which name the pod that another was preempted for.
readEvents: true

# A Secret of yours whose key `url` is a postgresql:// URL. Without it, the log is on a volume.
postgresqlSecret: ""

# More than one needs PostgreSQL. One leads; the others are not ready until they take over.
replicas: 1

volume:
  size: 20Gi
  storageClass: ""

resources:
  requests: {cpu: 250m, memory: 512Mi}

nodeSelector: {}
tolerations: []
