{{- if not (has .Values.index.kind (list "weaviate" "embedded")) }}
{{- fail "index.kind should be weaviate or embedded." }}
{{- end }}
{{- if not (or .Values.apiKeys.enabled .Values.settings.PONDER_OIDC_ISSUER) }}
{{- fail "Nobody could sign in. Set apiKeys.enabled, or settings.PONDER_OIDC_ISSUER." }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ponder.name" . }}
  labels: {{- include "ponder.labels" . | nindent 4 }}
data:
  PONDER_DATA: /data
  PONDER_MODEL_CACHE: /models
  PONDER_MONITORING_ADDR: 0.0.0.0:{{ .Values.ports.monitoring }}
  {{- range $service, $_ := omit .Values.services "gateway" }}
  PONDER_{{ upper $service }}_ADDR: {{ include "ponder.name" $ }}-{{ $service }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}:{{ $.Values.ports.grpc }}
  {{- end }}
  {{- if .Values.grpcTls.secretName }}
  PONDER_GRPC_TLS_CERT: /etc/ponder/tls/tls.crt
  PONDER_GRPC_TLS_KEY: /etc/ponder/tls/tls.key
  PONDER_GRPC_TLS_CA: /etc/ponder/tls/ca.crt
  PONDER_GRPC_TLS_NAME: {{ .Values.grpcTls.serverName | quote }}
  {{- end }}
  {{- range $name, $value := .Values.settings }}
  {{- if or (hasKey $.Values.secrets.values $name) (hasKey $.Values.secrets.values (trimPrefix "PONDER_" $name)) }}
  {{- fail (printf "settings.%s is a secret. Put it under secrets." $name) }}
  {{- end }}
  {{- /* Ignored, a provider's address would send documents to the provider's own. */}}
  {{- if regexMatch "^(NATS|WEAVIATE|OPENAI|GEMINI|COHERE)_" $name }}
  {{- fail (printf "Ponder does not read settings.%s. Call it PONDER_%s." $name $name) }}
  {{- end }}
  {{- /* Through JSON, or a million would become 1e+06. */}}
  {{ $name }}: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
  {{- end }}
