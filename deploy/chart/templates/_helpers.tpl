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
{{- else if include "runsElsewhere" . -}}
https://{{ include "name" . }}.{{ if include "byOperator" . }}garden{{ else }}{{ .Release.Namespace }}{{ end }}{{ if ne (int .Values.service.port) 443 }}:{{ .Values.service.port }}{{ end }}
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
{{- else if eq .Values.certificates.source "cert-manager" -}}
{{- /* It outlives its Certificate, and Helm would not take it over for source self. */ -}}
{{ include "name" . }}-cert-manager
{{- else -}}
{{ include "name" . }}-tls
{{- end -}}
{{- end }}

{{/*
gardener-resource-manager would remove the caBundle that the pods publish, so it is told to ignore the configuration.
Its name then includes a hash of its content, so that changes are still rolled out.
*/}}
{{- define "configurationName" -}}
{{ include "name" . }}{{ if .Values.gardener }}-{{ include "webhooks" . | sha256sum | trunc 8 }}{{ end }}
{{- end }}

{{- define "gardenKubeconfig" -}}
{{- if ne .Values.role "seed" -}}
{{- else if .Values.gardenKubeconfigSecret -}}
/var/run/machinestate/garden/kubeconfig
{{- else if dig "garden" "genericKubeconfigSecretName" "" .Values.gardener -}}
/var/run/secrets/gardener.cloud/garden/generic-kubeconfig/kubeconfig
{{- end -}}
{{- end }}

{{/* helm upgrade --reuse-values does not add the defaults of new values, so they are repeated where they are read. */}}
{{- define "keepsSafetyCopies" -}}
{{- if and (eq .Values.role "garden") (dig "safetyCopies" "enabled" true .Values.AsMap) }}true{{ end -}}
{{- end }}

{{/*
gardener-operator renders an Extension's admission chart twice, with the same values. It names the
ServiceAccount to the part in the virtual garden, and that part's namespace to the part in the runtime cluster.
*/}}
{{- define "byOperator" -}}
{{- if dig "gardener" "virtualCluster" "" .Values.AsMap }}true{{ end -}}
{{- end }}

{{/* The same in both parts, as all must be that goes into the configuration's name. */}}
{{- define "registrationNamespace" -}}
{{ dig "gardener" "virtualCluster" "namespace" .Release.Namespace .Values.AsMap }}
{{- end }}

{{/* The pods are not in the guarded cluster. */}}
{{- define "runsElsewhere" -}}
{{- if or .Values.kubeconfigSecret (include "byOperator" .) }}true{{ end -}}
{{- end }}

{{- define "scans" -}}
{{- if and (eq .Values.role "seed") (dig "scan" "enabled" false .Values.AsMap) }}true{{ end -}}
{{- end }}

{{- define "hasRuntime" -}}
{{- if include "byOperator" . -}}
{{ if not .Values.gardener.virtualCluster.serviceAccount }}true{{ end }}
{{- else if .Values.parts.runtime }}true{{ end -}}
{{- end }}

{{- define "hasRegistration" -}}
{{- if include "byOperator" . -}}
{{ if .Values.gardener.virtualCluster.serviceAccount }}true{{ end }}
{{- else if .Values.parts.registration }}true{{ end -}}
{{- end }}

{{/* One item of a binding's subjects, without the dash. */}}
{{- define "serviceAccountSubject" -}}
{{- $account := dig "gardener" "virtualCluster" "serviceAccount" dict .Values.AsMap -}}
kind: ServiceAccount
name: {{ $account.name | default (include "name" .) }}
namespace: {{ $account.namespace | default .Release.Namespace }}
{{- end }}

{{/* Under Gardener, the default is the Prometheus that has an Alertmanager. */}}
{{- define "monitoringLabels" -}}
{{- if .Values.alerts.labels -}}
{{ toYaml .Values.alerts.labels }}
{{- else if .Values.gardener -}}
prometheus: {{ ternary "aggregate" "garden" (eq .Values.role "seed") }}
{{- end -}}
{{- end }}
