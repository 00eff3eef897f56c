{{- define "ponder.name" -}}
{{- $name := .Release.Name -}}
{{- ternary $name (printf "%s-ponder" $name) (contains "ponder" $name) | trunc 49 | trimSuffix "-" -}}
{{- end -}}

{{- define "ponder.secretName" -}}
{{- .Values.secrets.existingSecret | default (include "ponder.name" .) -}}
{{- end -}}

{{- define "ponder.selector" -}}
app.kubernetes.io/name: ponder
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "ponder.labels" -}}
{{ include "ponder.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* These take (list $ SERVICE). */}}

{{- define "ponder.service.selector" -}}
{{ include "ponder.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "ponder.service.metadata" -}}
name: {{ include "ponder.name" (first .) }}-{{ last . }}
labels:
  {{- include "ponder.labels" (first .) | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Not empty for the one service that cannot be replicated. */}}
{{- define "ponder.service.ownsIndex" -}}
{{- if and (eq (last .) "retrieval") (eq (first .).Values.index.kind "embedded") }}true{{ end -}}
{{- end -}}

{{- define "ponder.service.replicas" -}}
{{- if include "ponder.service.ownsIndex" . -}}
{ min: 1, max: 1 }
{{- else -}}
{{- (get (first .).Values.services (last .)).replicas | toYaml -}}
{{- end -}}
{{- end -}}
