{{- define "name" -}}
{{ .Values.name | default (printf "machinestate-webhook-%s" .Values.role) }}
{{- end }}

{{- define "selector" -}}
app.kubernetes.io/name: machinestate-webhook
app.kubernetes.io/instance: {{ include "name" . }}
{{- end }}

{{- define "labels" -}}
{{ include "selector" . }}
app.kubernetes.io/component: {{ .Values.role }}
{{- end }}

{{- define "metadata" -}}
name: {{ include "name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "labels" . | nindent 2 }}
{{- end }}

{{/* Empty where the webhook is registered by its Service. */}}
{{- define "url" -}}
{{- if .Values.url -}}
{{ .Values.url }}
{{- else if .Values.kubeconfigSecret -}}
https://{{ include "name" . }}.{{ .Release.Namespace }}{{ if ne (int .Values.service.port) 443 }}:{{ .Values.service.port }}{{ end }}
{{- end -}}
{{- end }}

{{- define "host" -}}
{{- with include "url" . -}}
{{ (urlParse .).hostname }}
{{- else -}}
{{ include "name" . }}.{{ .Release.Namespace }}.svc
{{- end -}}
{{- end }}

{{- define "certSecret" -}}
{{- if eq .Values.certificates.source "secret" -}}
{{ required "certificates.source=secret needs certificates.secretName" .Values.certificates.secretName }}
{{- else -}}
{{ include "name" . }}-tls
{{- end -}}
{{- end }}

{{/*
gardener-resource-manager would revert an injected caBundle, so it is told to ignore the configuration.
Its name then includes a hash of its content, so that changes are still rolled out.
*/}}
{{- define "ignoredByResourceManager" -}}
{{- if and .Values.gardener (not .Values.certificates.caBundle) }}true{{ end -}}
{{- end }}

{{- define "configurationName" -}}
{{ include "name" . }}{{ if include "ignoredByResourceManager" . }}-{{ include "webhooks" . | sha256sum | trunc 8 }}{{ end }}
{{- end }}

{{- define "gardenKubeconfig" -}}
{{- if ne .Values.role "seed" -}}
{{- else if .Values.gardenKubeconfigSecret -}}
/var/run/machinestate/garden/kubeconfig
{{- else if dig "garden" "genericKubeconfigSecretName" "" .Values.gardener -}}
/var/run/secrets/gardener.cloud/garden/generic-kubeconfig/kubeconfig
{{- end -}}
{{- end }}
