{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $service, $_ := .Values.services }}
{{- $this := list $ $service }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "ponder.service.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "ponder.service.selector" $this | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    {{- if eq $service "gateway" }}
    - ports: [{ port: {{ $.Values.ports.http }} }]
      from: {{ toJson $policy.httpFrom }}
    {{- else }}
    - ports: [{ port: {{ $.Values.ports.grpc }} }]
      from:
        # The gateway asks all four whether they are ready.
        {{- range without (list "gateway" "orchestration") $service }}
        - podSelector:
            matchLabels: {{- include "ponder.service.selector" (list $ .) | nindent 14 }}
        {{- end }}
        {{- if and $policy.grpcFrom (has $service (list "orchestration" "retrieval")) }}
        {{- toYaml $policy.grpcFrom | nindent 8 }}
        {{- end }}
    {{- end }}
    {{- with $policy.monitoringFrom }}
    - ports: [{ port: {{ $.Values.ports.monitoring }} }]
      from: {{ toJson . }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: {{ $.Values.ports.grpc }} }]
      to:
        - podSelector:
            matchLabels: {{- include "ponder.selector" $ | nindent 14 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
