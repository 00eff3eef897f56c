{{- define "ponder.claim" }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "ponder.name" .root }}-{{ .name }}
  labels: {{- include "ponder.labels" .root | nindent 4 }}
spec:
  accessModes: [{{ .mode }}]
  {{- with .values.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: { storage: {{ .values.size }} }
{{- end }}

{{- if and .Values.modelCache.persistent (not .Values.modelCache.existingClaim) }}
{{- include "ponder.claim" (dict "root" . "name" "models" "mode" "ReadWriteMany" "values" .Values.modelCache) }}
{{- end }}
{{- if eq .Values.index.kind "embedded" }}
{{- include "ponder.claim" (dict "root" . "name" "index" "mode" "ReadWriteOnce" "values" .Values.index.embedded) }}
{{- end }}
