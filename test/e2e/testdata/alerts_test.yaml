# For promtool test rules. The Go test writes seed.yaml and garden.yaml from the chart.
rule_files: [seed.yaml, garden.yaml]
evaluation_interval: 1m
tests:
- name: a healthy landscape
  interval: 1m
  input_series:
  - {series: 'up{job="seed"}', values: 1+0x200}
  - {series: 'up{job="garden"}', values: 1+0x200}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-controller",verdict="allowed",mode="enforce"}', values: 0+1x200}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-controller",verdict="denied",rule="controller-running",mode="enforce"}', values: 3+0x200}
  - {series: 'machinestate_webhook_certificate_expiry_timestamp_seconds{job="seed"}', values: 9000000+0x200}
  - {series: 'machinestate_scan_last_success_timestamp_seconds{job="seed"}', values: 60+0x200}
  - {series: 'machinestate_scan_interval_seconds{job="seed"}', values: 21600+0x200}
  - {series: 'machinestate_scan_findings{job="seed",shoot_namespace="garden-dev",shoot_name="a",rule="rollout-in-progress",severity="error",transient="true"}', values: 1+0x200}
  - {series: 'machinestate_scan_findings{job="seed",shoot_namespace="garden-dev",shoot_name="b",rule="not-migratable",severity="error",transient="false"}', values: 1+0x200}
  promql_expr_test:
  - {expr: 'count(max_over_time(ALERTS{alertstate="firing"}[3h]))', eval_time: 3h, exp_samples: []}

- name: each thing that can go wrong
  interval: 1m
  input_series:
  - {series: 'up{job="seed"}', values: 1+0x200}
  - {series: 'up{job="garden"}', values: 0+0x200}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-controller",verdict="denied",rule="controller-running",mode="enforce"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-worker",verdict="warned",rule="duplicate-state",mode="enforce"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_webhook_verdicts_total{job="garden",path="/validate-binding",verdict="denied",rule="not-migratable",mode="warn"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_webhook_verdicts_total{job="garden",path="/validate-binding",verdict="overridden",rule="duplicate-state",mode="warn"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_webhook_errors_total{job="seed",path="/validate-worker",reason="api"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_webhook_safety_copy_errors_total{job="garden",operation="keep"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_webhook_certificate_expiry_timestamp_seconds{job="seed"}', values: 86400+0x200}
  - {series: 'machinestate_scan_last_success_timestamp_seconds{job="seed"}', values: 5+0x200}
  - {series: 'machinestate_scan_interval_seconds{job="seed"}', values: 900+0x200}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-controller",verdict="warned",rule="controller-running",mode="enforce"}', values: 0+0x170 1+0x30}
  - {series: 'machinestate_scan_findings{job="seed",shoot_namespace="garden-dev",shoot_name="shop",rule="duplicate-state",severity="error",transient="false"}', values: 1+0x200}
  promql_expr_test:
  - expr: count by (alertname, type) (ALERTS{alertstate="firing", visibility="operator"})
    eval_time: 3h
    exp_samples:
    - {labels: '{alertname="MachineStateWebhookDown",type="garden"}', value: 1}
    - {labels: '{alertname="MachineStateControllerHeld",type="seed"}', value: 1}
    - {labels: '{alertname="MachineStateControllerStartedShort",type="seed"}', value: 1}
    - {labels: '{alertname="MachineStateDuplicateWritten",type="seed"}', value: 1}
    - {labels: '{alertname="MachineStateDenied",type="garden"}', value: 1}
    - {labels: '{alertname="MachineStateOverridden",type="garden"}', value: 1}
    - {labels: '{alertname="MachineStateUnchecked",type="seed"}', value: 1}
    - {labels: '{alertname="MachineStateSafetyCopyFailed",type="garden"}', value: 1}
    - {labels: '{alertname="MachineStateCertificateExpiring",type="seed"}', value: 1}
    - {labels: '{alertname="MachineStateScanIncomplete",type="seed"}', value: 1}
    - {labels: '{alertname="MachineStateShootUnsafe",type="seed"}', value: 1}
  alert_rule_test:
  - alertname: MachineStateShootUnsafe
    eval_time: 3h
    exp_alerts:
    - exp_labels: {severity: warning, visibility: operator, service: machinestate, type: seed, shoot_namespace: garden-dev, shoot_name: shop, rule: duplicate-state}
      exp_annotations:
        summary: A migration of this shoot would not keep every machine.
        description: Run kubectl machinestate check shop -n garden-dev in the garden.
