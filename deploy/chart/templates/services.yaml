{{- range $service, $_ := .Values.services }}
{{- $this := list $ $service }}
---
apiVersion: v1
kind: Service
metadata: {{- include "ponder.service.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "ponder.service.selector" $this | nindent 4 }}
  {{- if eq $service "gateway" }}
  ports:
    - { name: http, port: 80, targetPort: http }
  {{- else }}
  # Headless: a cluster IP balances connections, and gRPC sends every call down one.
  clusterIP: None
  ports:
    - { name: grpc, port: {{ $.Values.ports.grpc }} }
  {{- end }}
{{- end }}
