{{- if not (has .Values.mode (list "record" "schedule")) }}{{ fail "mode must be record or schedule" }}{{ end }}
{{- if not (has .Values.schedule.preemptBy (list "delete" "evict")) }}
{{- fail "schedule.preemptBy must be delete or evict" }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (not .Values.postgresqlSecret) }}
{{- fail "more than one replica needs postgresqlSecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hoofprint.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: Recreate  # only the leader is ready, so a rolling update would wait for ever
  selector:
    matchLabels: {{- include "hoofprint.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hoofprint.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "hoofprint.name" . }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hoofprint
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --kubernetes={{ .Values.mode }}
            - --namespace={{ include "hoofprint.configNamespace" . }}
            {{- with .Values.userLabel }}
            - --user-label={{ . }}
            {{- end }}
            {{- if eq .Values.mode "schedule" }}
            - --scheduler-name={{ .Values.schedule.schedulerName }}
            - --preempt-by={{ .Values.schedule.preemptBy }}
            {{- with .Values.schedule.placeholderImage }}
            - --placeholder-image={{ . }}
            {{- end }}
            {{- end }}
            - --host=0.0.0.0
            - --port=9080
            - --tokens=/etc/hoofprint/tokens
          env:
            - {name: XDG_CACHE_HOME, value: /tmp/cache}  # the root file system is read-only
            - name: HOOFPRINT_DB
              {{- if .Values.postgresqlSecret }}
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.postgresqlSecret }}, key: url}
              {{- else }}
              value: /data/hoofprint.db
              {{- end }}
          ports:
            - {name: http, containerPort: 9080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tokens, mountPath: /etc/hoofprint, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if not .Values.postgresqlSecret }}
            - {name: log, mountPath: /data}
            {{- end }}
      volumes:
        - name: tokens
          secret:
            secretName: {{ required "tokensSecret must name a Secret with the key `tokens`" .Values.tokensSecret | quote }}
        - {name: tmp, emptyDir: {}}
        {{- if not .Values.postgresqlSecret }}
        - name: log
          persistentVolumeClaim: {claimName: {{ include "hoofprint.name" . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "hoofprint.metadata" . | nindent 2 }}
spec:
  selector: {{- include "hoofprint.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 9080, targetPort: http}
{{- if not .Values.postgresqlSecret }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "hoofprint.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep  # the log outlives `helm uninstall`
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.volume.size }}}
{{- end }}
