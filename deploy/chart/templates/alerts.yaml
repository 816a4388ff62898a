{{- if and (include "hasRuntime" .) .Values.alerts.enabled }}
{{- $job := printf "job=%q" (include "name" .) }}
{{- /* Gardener's Alertmanagers drop an alert without this visibility. */}}
{{- $routing := printf "visibility: operator, service: machinestate, type: %s" .Values.role }}
{{- $shoot := include "alertedShoot" . }}
{{- $ifEnforced := `{{ if eq $labels.mode "enforce" }}` }}
{{- $otherwise := `{{ else }}` }}
{{- $end := `{{ end }}` }}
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
      expr: absent(up{ {{- include "upMatcher" . -}} } == 1)
      for: 5m
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateWebhookDown") }}
        summary: No replica of the machine state webhook is up.
        description: >-
          {{ ternary "Migrations wait until it is back." "Migrations continue unchecked." (eq .Values.failurePolicy "Fail") }}
          {{ include "statusCommand" . }}
    {{- /* The average finds a probe that flaps. It outlasts its pod, so it counts only while that is scraped.
    A pod without a probe is from before an upgrade that is stuck. */}}
    {{- $probe := printf "machinestate_webhook_probe_success{%s}" $job }}
    - alert: MachineStateWebhookNotCalled
      expr: >-
        max by (namespace, pod) ({{ $probe }} == 0 or
        (avg_over_time({{ $probe }}[10m]) <= 0.5 and count_over_time({{ $probe }}[150s])) or
        (up{ {{- include "upMatcher" . -}} } == 1 unless on (namespace, pod) {{ $probe }}))
      for: 5m
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateWebhookNotCalled") }}
        summary: The machine state webhook runs, but does not guard.
        description: >-
          The probe of pod {{ `{{ $labels.namespace }}/{{ $labels.pod }}` }} fails, so migrations may continue unchecked.
          {{ include "statusCommand" . }}
    - alert: MachineStateDenied
      expr: {{ include "recentVerdicts" (list (print $job `, verdict="denied", path!="/validate-controller"`) "path" "rule" "mode") | indent 6 | trim }}
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateDenied") }}
        summary: A write would have lost machines of {{ $shoot }}.
        description: >-
          {{ $ifEnforced }}The write was denied, and a migration may be waiting.{{ $otherwise }}The write went through.{{ $end }}
          {{ include "commandForShoot" (list "check") }}
    - alert: MachineStateControllerHeld
      expr: {{ include "recentVerdicts" (list (print $job `, verdict="denied", path="/validate-controller"`) "mode") | indent 6 | trim }}
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateControllerHeld") }}
        summary: machine-controller-manager was about to start without all Machines of {{ $shoot }}.
        description: >-
          {{ $ifEnforced }}The start was denied, and the restore is waiting.{{ $otherwise }}It has started, and is deleting VMs.{{ $end }}
          {{ include "commandForShoot" (list "repair" "--apply") }}
    - alert: MachineStateControllerStartedShort
      expr: {{ include "recentVerdicts" (list (print $job `, verdict="warned", path="/validate-controller"`)) | indent 6 | trim }}
      labels: {severity: critical, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateControllerStartedShort") }}
        summary: machine-controller-manager has started with fewer Machines than expected for {{ $shoot }}.
        description: >-
          It deletes any VM that has none.
          {{ include "commandForShoot" (list "repair" "--apply") }}
    - alert: MachineStateDuplicateWritten
      expr: {{ include "recentVerdicts" (list (print $job `, verdict="warned", rule="duplicate-state"`) "path") | indent 6 | trim }}
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateDuplicateWritten") }}
        summary: A duplicate of the machine state of {{ $shoot }} was written, and allowed for now.
        description: >-
          It would stop the shoot's next migration, or cost its VMs. The webhook's log names the writer.
          {{ include "commandForShoot" (list "check") }}
    - alert: MachineStateOverridden
      expr: {{ include "recentVerdicts" (list (print $job `, verdict="overridden"`) "path" "rule") | indent 6 | trim }}
      labels: {severity: info, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateOverridden") }}
        summary: An override allowed a write for {{ $shoot }} that would have been denied.
        description: >-
          The webhook's log has the user and the reason.
          {{ include "commandForShoot" (list "check") }}
    - alert: MachineStateUnchecked
      expr: sum by (path, reason) (increase(machinestate_webhook_errors_total{ {{- $job -}} }[30m])) > 0
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateUnchecked") }}
        summary: The webhook has allowed requests that it could not check.
        description: Its log has the errors.
    - alert: MachineStateCertificateExpiring
      expr: min(machinestate_webhook_certificate_expiry_timestamp_seconds{ {{- $job -}} }) - time() < 7 * 86400
      for: 15m
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateCertificateExpiring") }}
        summary: The webhook has no certificate, or one that expires within a week.
        description: Without a valid one, the API server cannot call it.
    {{- if include "keepsSafetyCopies" . }}
    - alert: MachineStateSafetyCopyFailed
      expr: sum by (operation) (increase(machinestate_webhook_safety_copy_errors_total{ {{- $job -}} }[30m])) > 0
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateSafetyCopyFailed") }}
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
        {{ include "runbook" (list . "MachineStateShootUnsafe") }}
        summary: A migration of {{ $shoot }} would not keep every machine.
        description: >-
          {{ include "commandForShoot" (list "check") }}
    - alert: MachineStateScanIncomplete
      expr: >-
        count(machinestate_scan_incomplete{ {{- $job -}} }) > 0 or
        count(time() - max(machinestate_scan_last_success_timestamp_seconds{ {{- $job -}} }) > 2 * max(machinestate_scan_interval_seconds{ {{- $job -}} })) > 0
      for: 2h
      labels: {severity: warning, {{ $routing -}} }
      annotations:
        {{ include "runbook" (list . "MachineStateScanIncomplete") }}
        summary: The scan does not finish, or cannot read everything about some shoots.
        description: The webhook's log has the errors.
    {{- end }}
{{- end }}
