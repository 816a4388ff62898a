{{/* The label by which Gardener's Prometheuses select what is theirs, or empty. */}}
{{- define "prometheus" -}}
{{ (include "monitoringLabels" . | fromYaml).prometheus }}
{{- end }}

{{/*
The job of the series up and scrape_*. A pod that crashes is still ready for a moment, and a failed scrape would stop the seed.
So in "aggregate" it is the one job that Gardener's health check exempts. The webhook's own metrics keep their job.
*/}}
{{- define "targetJob" -}}
{{ ternary "shoot-prometheus" (include "name" .) (eq (include "prometheus" .) "aggregate") }}
{{- end }}

{{- define "upMatcher" -}}
{{ ternary "service" "job" (eq (include "prometheus" .) "aggregate") }}={{ include "name" . | quote }}
{{- end }}

{{/* The annotation that links to an alert's section. Takes the chart's context and the alert's name. */}}
{{- define "runbook" -}}
{{- $base := dig "alerts" "docsURL" "" (first .).Values.AsMap | default "https://github.com/machinestate/machinestate/blob/main/docs" -}}
runbook_url: {{ printf "%s/alerts.md#%s" (trimSuffix "/" $base) (lower (last .)) | quote }}
{{- end }}

{{/*
The verdicts of the last 30 minutes, by shoot. Takes the matchers and the other labels to keep. The range outlasts a pod.
The counter speaks only for a pod that has no series by shoot, as when the values pin an image that is older than the chart.
*/}}
{{- define "recentVerdicts" -}}
{{- $last := printf "max_over_time(machinestate_webhook_last_verdict_timestamp_seconds{%s}[30m])" (first .) -}}
{{- $counted := printf "increase(machinestate_webhook_verdicts_total{%s}[30m])" (first .) -}}
{{- $byShoot := concat (list "shoot_namespace" "shoot_name") (rest .) | join ", " -}}
>-
  time() - max by ({{ $byShoot }}) ({{ $last }}) < 1800 or
  sum by ({{ rest . | join ", " }}) ({{ $counted }} unless on (instance) {{ $last }}) > 0
{{- end }}

{{/* The rest are templates for Prometheus, which fills in the alert's labels. */}}
{{- define "alertedShoot" -}}
{{ `{{ if $labels.shoot_name }}{{ with $labels.shoot_namespace }}{{ . }}/{{ end }}{{ $labels.shoot_name }}{{ else }}a shoot{{ end }}` }}
{{- end }}

{{/* Takes the verb and its flags. */}}
{{- define "commandForShoot" -}}
{{ `{{ if $labels.shoot_namespace }}` -}}
Run in the garden: kubectl machinestate {{ first . }} {{ `{{ $labels.shoot_name }} -n {{ $labels.shoot_namespace }}` }}{{ range rest . }} {{ . }}{{ end }}
{{- `{{ else }}` -}}
The webhook's log has the shoot. To find it without the log, run in the garden: kubectl machinestate get -A
{{- `{{ end }}` }}
{{- end }}

{{/* Gardener's Prometheus in a seed has the seed's name as an external label. */}}
{{- define "statusCommand" -}}
Run in the garden: kubectl machinestate status{{ if eq .Values.role "seed" }}{{ `{{ with $externalLabels.seed }} {{ . }}{{ end }}` }}{{ end }}
{{- end }}
