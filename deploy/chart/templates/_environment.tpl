{{/* What differs between the services' environments. It takes (list $ SERVICE). */}}
{{- define "ponder.service.environment" -}}
{{- $root := first . }}
{{- $service := last . }}
{{- $values := $root.Values }}
{{- $required := list "PONDER_SERVICE_TOKEN" "NATS_URL" }}
{{- /* Every service checks the key of a provider that the settings choose. */}}
{{- $optional := list "PONDER_METRICS_TOKEN" "OPENAI_API_KEY" "GEMINI_API_KEY" "COHERE_API_KEY" }}
{{- if has $service (list "orchestration" "retrieval") }}
{{- $required = append $required "DATABASE_URL" }}
{{- end }}
{{- if eq $service "gateway" }}
{{- $optional = append $optional "OIDC_CLIENT_SECRET" }}
- name: PONDER_URL # for commands that are run in the pod
  value: http://127.0.0.1:{{ $values.ports.http }}
{{- end }}
{{- if and (eq $service "retrieval") (eq $values.index.kind "weaviate") }}
{{- $optional = append $optional "WEAVIATE_API_KEY" }}
- name: PONDER_WEAVIATE_URL
  value: {{ required "Set index.weaviate.url, or index.kind=embedded." $values.index.weaviate.url | quote }}
- name: PONDER_WEAVIATE_GRPC_URL
  value: {{ $values.index.weaviate.grpcUrl | quote }}
{{- end }}
{{- range concat $required $optional }}
- name: PONDER_{{ trimPrefix "PONDER_" . }}
  valueFrom:
    secretKeyRef:
      name: {{ include "ponder.secretName" $root }}
      key: {{ . }}
      optional: {{ has . $optional }}
{{- end }}
{{- end -}}
