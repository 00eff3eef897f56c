{{- if not .Values.secrets.existingSecret }}
{{- range list "PONDER_SERVICE_TOKEN" "NATS_URL" "DATABASE_URL" (ternary "API_KEYS" "" .Values.apiKeys.enabled) | compact }}
{{- $_ := required (printf "Set secrets.values.%s, or secrets.existingSecret." .) (get $.Values.secrets.values .) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "ponder.name" . }}
  labels: {{- include "ponder.labels" . | nindent 4 }}
data:
  {{- range $name, $value := .Values.secrets.values }}
  {{- if $value }}
  {{ $name }}: {{ toString $value | b64enc | quote }}
  {{- end }}
  {{- end }}
{{- end }}
