apiVersion: v1
kind: ServiceAccount
metadata: {{- include "hoofprint.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "hoofprint.globalName" . }}
  labels: {{- include "hoofprint.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces{{ if and .Values.readEvents (eq .Values.mode "record") }}, events{{ end }}]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  {{- if eq .Values.mode "schedule" }}
  {{- $evicts := eq .Values.schedule.preemptBy "evict" }}
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get{{ if .Values.schedule.gangs }}, create{{ end }}{{ if or .Values.schedule.gangs (not $evicts) }}, delete{{ end }}]
  - apiGroups: [""]
    resources: [pods/binding{{ if $evicts }}, pods/eviction{{ end }}]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "hoofprint.globalName" . }}
  labels: {{- include "hoofprint.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "hoofprint.globalName" . }}
subjects: {{- include "hoofprint.subjects" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "hoofprint.globalName" . }}
  namespace: {{ include "hoofprint.configNamespace" . | quote }}
  labels: {{- include "hoofprint.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [yunikorn-configs, yunikorn-defaults]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "hoofprint.globalName" . }}
  namespace: {{ include "hoofprint.configNamespace" . | quote }}
  labels: {{- include "hoofprint.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "hoofprint.globalName" . }}
subjects: {{- include "hoofprint.subjects" . | nindent 2 }}
