{{- define "hoofprint.name" -}}
{{ contains "hoofprint" .Release.Name | ternary .Release.Name (printf "%s-hoofprint" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* For what is outside the release's namespace, where another release may have the same name. */}}
{{- define "hoofprint.globalName" -}}
{{ .Release.Namespace }}:{{ include "hoofprint.name" . }}
{{- end }}

{{- define "hoofprint.configNamespace" -}}
{{ .Values.configNamespace | default .Release.Namespace }}
{{- end }}

{{- define "hoofprint.labels" -}}
app.kubernetes.io/name: hoofprint
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hoofprint.metadata" -}}
name: {{ include "hoofprint.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "hoofprint.labels" . | nindent 2 }}
{{- end }}

{{- define "hoofprint.subjects" -}}
- kind: ServiceAccount
  name: {{ include "hoofprint.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
