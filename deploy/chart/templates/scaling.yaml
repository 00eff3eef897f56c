{{- range $service, $_ := .Values.services }}
{{- $this := list $ $service }}
{{- $replicas := include "ponder.service.replicas" $this | fromYaml }}
{{- if ne $replicas.min $replicas.max }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "ponder.service.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "ponder.name" $ }}-{{ $service }}
  minReplicas: {{ $replicas.min }}
  maxReplicas: {{ $replicas.max }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $.Values.targetCpuPercent }} }
{{- end }}
{{- if gt (int $replicas.max) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "ponder.service.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "ponder.service.selector" $this | nindent 6 }}
{{- end }}
{{- end }}
