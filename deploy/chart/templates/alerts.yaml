{{- if and .Values.parts.runtime .Values.alerts.enabled }}
{{- $job := printf "job=%q" (include "name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "metadata" . | nindent 2 }}
    {{- with .Values.alerts.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  endpoints:
  - port: metrics
    relabelings:
    - {targetLabel: job, replacement: {{ include "name" . }}}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "metadata" . | nindent 2 }}
    {{- with .Values.alerts.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
  - name: {{ include "name" . }}
    rules:
    - alert: MachineStateWebhookDown
      expr: absent(up{ {{- $job -}} } == 1)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of the machine state webhook is up.
        description: {{ ternary "Migrations wait until it is back." "Migrations continue unchecked." (eq .Values.failurePolicy "Fail") }}
    - alert: MachineStateDenied
      expr: sum by (path, rule, mode) (increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="denied"}[30m])) > 0
      labels: {severity: critical}
      annotations:
        summary: A write would have lost machines.
        description: In mode enforce a migration is waiting, and in the other modes the write went through. The webhook's log names the shoot.
    - alert: MachineStateOverridden
      expr: sum by (path, rule) (increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="overridden"}[30m])) > 0
      labels: {severity: info}
      annotations:
        summary: An override allowed a write that would have been denied.
        description: The webhook's log has the user and the reason.
    - alert: MachineStateUnchecked
      expr: sum by (path, reason) (increase(machinestate_webhook_errors_total{ {{- $job -}} }[30m])) > 0
      labels: {severity: warning}
      annotations:
        summary: The webhook has allowed requests that it could not check.
        description: Its log has the errors.
    - alert: MachineStateCertificateExpiring
      expr: min(machinestate_webhook_certificate_expiry_timestamp_seconds{ {{- $job -}} }) - time() < 7 * 86400
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The webhook has no certificate, or one that expires within a week.
        description: Without a valid one, the API server cannot call it.
{{- end }}
