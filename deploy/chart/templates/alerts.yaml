{{- if and (include "hasRuntime" .) .Values.alerts.enabled }}
{{- $job := printf "job=%q" (include "name" .) }}
{{- /* Gardener's Alertmanagers drop an alert without this visibility. */}}
{{- $routing := printf "visibility: operator, service: machinestate, type: %s" .Values.role }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "metadata" . | nindent 2 }}
    {{- include "monitoringLabels" . | nindent 4 }}
spec:
  groups:
  - name: {{ include "name" . }}
    rules:
    - alert: MachineStateWebhookDown
      expr: absent(up{ {{- $job -}} } == 1)
      for: 5m
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        summary: No replica of the machine state webhook is up.
        description: {{ ternary "Migrations wait until it is back." "Migrations continue unchecked." (eq .Values.failurePolicy "Fail") }}
    - alert: MachineStateDenied
      expr: sum by (path, rule, mode) (increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="denied", path!="/validate-controller"}[30m])) > 0
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        summary: A write would have lost machines.
        description: In mode enforce a migration is waiting, and in the other modes the write went through. The webhook's log names the shoot.
    - alert: MachineStateControllerHeld
      expr: sum by (mode) (increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="denied", path="/validate-controller"}[30m])) > 0
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        summary: machine-controller-manager was about to start without all of a shoot's Machines.
        description: In mode enforce the restore is waiting, and in the other modes VMs are being deleted. The webhook's log names the shoot and the repair.
    - alert: MachineStateControllerStartedShort
      expr: sum(increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="warned", path="/validate-controller"}[30m])) > 0
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        summary: machine-controller-manager has started with fewer Machines than expected.
        description: It deletes any VM that has none. The webhook's log names the shoot.
    - alert: MachineStateDuplicateWritten
      expr: sum by (path) (increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="warned", rule="duplicate-state"}[30m])) > 0
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        summary: A duplicate of the machine state was written, and allowed for now.
        description: It would stop the shoot's next migration, or cost its VMs. The webhook's log names the shoot and the writer.
    - alert: MachineStateOverridden
      expr: sum by (path, rule) (increase(machinestate_webhook_verdicts_total{ {{- $job -}} , verdict="overridden"}[30m])) > 0
      labels: {severity: info, {{ $routing -}} }
      annotations:
        summary: An override allowed a write that would have been denied.
        description: The webhook's log has the user and the reason.
    - alert: MachineStateUnchecked
      expr: sum by (path, reason) (increase(machinestate_webhook_errors_total{ {{- $job -}} }[30m])) > 0
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        summary: The webhook has allowed requests that it could not check.
        description: Its log has the errors.
    - alert: MachineStateCertificateExpiring
      expr: min(machinestate_webhook_certificate_expiry_timestamp_seconds{ {{- $job -}} }) - time() < 7 * 86400
      for: 15m
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        summary: The webhook has no certificate, or one that expires within a week.
        description: Without a valid one, the API server cannot call it.
    {{- if include "keepsSafetyCopies" . }}
    - alert: MachineStateSafetyCopyFailed
      expr: sum by (operation) (increase(machinestate_webhook_safety_copy_errors_total{ {{- $job -}} }[30m])) > 0
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        summary: The webhook could not keep a safety copy, or delete an old one.
        description: Its log has the errors.
    {{- end }}
    {{- if include "scans" . }}
    {{- /* The rules that are left out keep a migration from starting, and cost no VM. */}}
    - alert: MachineStateShootUnsafe
      expr: max by (shoot_namespace, shoot_name, rule) (machinestate_scan_findings{ {{- $job -}} , severity="error", transient="false", rule!~"not-migratable|shoot-not-settled|seed-not-ready"}) > 0
      for: 30m
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        summary: A migration of this shoot would not keep every machine.
        description: {{ `Run kubectl machinestate check {{ $labels.shoot_name }} -n {{ $labels.shoot_namespace }} in the garden.` }}
    - alert: MachineStateScanIncomplete
      expr: >-
        count(machinestate_scan_incomplete{ {{- $job -}} }) > 0 or
        count(time() - max(machinestate_scan_last_success_timestamp_seconds{ {{- $job -}} }) > 2 * max(machinestate_scan_interval_seconds{ {{- $job -}} })) > 0
      for: 2h
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        summary: The scan does not finish, or cannot read everything about some shoots.
        description: The webhook's log has the errors.
    {{- end }}
{{- end }}
