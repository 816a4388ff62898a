# For promtool test rules. The Go test writes seed.yaml and garden.yaml from the chart.
rule_files: [seed.yaml, garden.yaml]
evaluation_interval: 1m
tests:
- name: a healthy landscape
  interval: 1m
  input_series:
  - {series: 'up{job="seed",pod="steady"}', values: 1+0x200}
  - {series: 'up{job="garden",pod="steady"}', values: 1+0x200}
  - {series: 'machinestate_webhook_probe_success{job="seed",pod="steady"}', values: 1+0x200}
  - {series: 'machinestate_webhook_probe_success{job="garden",pod="steady"}', values: 1+0x200}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-controller",verdict="allowed",mode="enforce"}', values: 0+1x200}
  - {series: 'machinestate_webhook_verdicts_total{job="seed",path="/validate-controller",verdict="denied",rule="controller-running",mode="enforce"}', values: 3+0x200}
  - {series: 'machinestate_webhook_certificate_expiry_timestamp_seconds{job="seed"}', values: 9000000+0x200}
  - {series: 'machinestate_scan_last_success_timestamp_seconds{job="seed"}', values: 60+0x200}
  - {series: 'machinestate_scan_interval_seconds{job="seed"}', values: 21600+0x200}
  # A rollout, with a pod that is replaced before its first probe passes, and a probe that fails now and then.
  - {series: 'machinestate_webhook_probe_success{job="seed",pod="old"}', values: 1+0x20 0 stale}
  - {series: 'machinestate_webhook_probe_success{job="seed",pod="brief"}', values: _x19 0 0 stale}
  - {series: 'machinestate_webhook_probe_success{job="seed",pod="new"}', values: _x21 0 0 1+0x20 0 1 1 1 0 0 0 1+0x150}
  - {series: 'machinestate_scan_findings{job="seed",shoot_namespace="garden-dev",shoot_name="a",rule="rollout-in-progress",severity="error",transient="true"}', values: 1+0x200}
  - {series: 'machinestate_scan_findings{job="seed",shoot_namespace="garden-dev",shoot_name="b",rule="not-migratable",severity="error",transient="false"}', values: 1+0x200}
  promql_expr_test:
  - {expr: 'count(max_over_time(ALERTS{alertstate="firing"}[3h]))', eval_time: 3h, exp_samples: []}

# Without a series by shoot, the counters speak.
- name: each thing that can go wrong
  interval: 1m
  input_series:
  - {series: 'up{job="seed",pod="a"}', values: 1+0x200}
  - {series: 'up{job="garden"}', values: 0+0x200}
  - {series: 'machinestate_webhook_probe_success{job="seed",pod="a"}', values: 0+0x200}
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
    - {labels: '{alertname="MachineStateWebhookNotCalled",type="seed"}', value: 1}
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
        summary: A migration of garden-dev/shop would not keep every machine.
        description: 'Run in the garden: kubectl machinestate check shop -n garden-dev'
        runbook_url: https://github.com/machinestate/machinestate/blob/main/docs/alerts.md#machinestateshootunsafe

- name: the first verdict names its shoot for 30 minutes, also if the pod goes
  interval: 1m
  input_series:
  - {series: 'machinestate_webhook_verdicts_total{job="seed",instance="a",path="/validate-controller",rule="controller-running",verdict="denied",mode="enforce"}', values: 0+0x9 2+0x60}
  - {series: 'machinestate_webhook_last_verdict_timestamp_seconds{job="seed",instance="a",path="/validate-controller",rule="controller-running",verdict="denied",mode="enforce",shoot_namespace="garden-dev",shoot_name="shop"}', values: _x10 590+0x29 stale}
  - {series: 'machinestate_webhook_last_verdict_timestamp_seconds{job="seed",instance="b",path="/validate-controller",rule="controller-running",verdict="denied",mode="enforce",shoot_namespace="garden-dev",shoot_name="shop"}', values: _x10 580+0x29 stale}
  - {series: 'machinestate_webhook_last_verdict_timestamp_seconds{job="seed",instance="a",path="/validate-controller",rule="controller-running",verdict="denied",mode="enforce"}', values: _x10 590+0x29 stale}
  - {series: 'machinestate_webhook_last_verdict_timestamp_seconds{job="seed",instance="c",path="/validate-controller",rule="controller-running",verdict="warned",mode="enforce",shoot_name="no-cluster"}', values: _x10 590 stale}
  - {series: 'machinestate_webhook_last_verdict_timestamp_seconds{job="garden",instance="d",path="/validate-shootstate",rule="incomplete-state",verdict="denied",mode="warn",shoot_namespace="garden",shoot_name="blog"}', values: _x10 590 stale}
  promql_expr_test:
  - {expr: 'count(ALERTS{alertname!="MachineStateWebhookDown"})', eval_time: 9m, exp_samples: []}
  - {expr: 'count(ALERTS{alertname!="MachineStateWebhookDown"})', eval_time: 39m, exp_samples: [{labels: '{}', value: 4}]}
  - {expr: 'count(max_over_time(ALERTS{alertname!="MachineStateWebhookDown"}[30m]))', eval_time: 70m, exp_samples: []}
  alert_rule_test:
  - alertname: MachineStateControllerHeld
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: critical, visibility: operator, service: machinestate, type: seed, mode: enforce, shoot_namespace: garden-dev, shoot_name: shop}
      exp_annotations:
        summary: machine-controller-manager was about to start without all Machines of garden-dev/shop.
        description: 'The start was denied, and the restore is waiting. Run in the garden: kubectl machinestate repair shop -n garden-dev --apply'
        runbook_url: https://github.com/machinestate/machinestate/blob/main/docs/alerts.md#machinestatecontrollerheld
    - exp_labels: {severity: critical, visibility: operator, service: machinestate, type: seed, mode: enforce}
      exp_annotations:
        summary: machine-controller-manager was about to start without all Machines of a shoot.
        description: "The start was denied, and the restore is waiting. The webhook's log has the shoot. To find it without the log, run in the garden: kubectl machinestate get -A"
        runbook_url: https://github.com/machinestate/machinestate/blob/main/docs/alerts.md#machinestatecontrollerheld
  - alertname: MachineStateControllerStartedShort
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: critical, visibility: operator, service: machinestate, type: seed, shoot_name: no-cluster}
      exp_annotations:
        summary: machine-controller-manager has started with fewer Machines than expected for no-cluster.
        description: "It deletes any VM that has none. The webhook's log has the shoot. To find it without the log, run in the garden: kubectl machinestate get -A"
        runbook_url: https://github.com/machinestate/machinestate/blob/main/docs/alerts.md#machinestatecontrollerstartedshort
  - alertname: MachineStateDenied
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: critical, visibility: operator, service: machinestate, type: garden, mode: warn, path: /validate-shootstate, rule: incomplete-state, shoot_namespace: garden, shoot_name: blog}
      exp_annotations:
        summary: A write would have lost machines of garden/blog.
        description: 'The write went through. Run in the garden: kubectl machinestate check blog -n garden'
        runbook_url: https://github.com/machinestate/machinestate/blob/main/docs/alerts.md#machinestatedenied

- name: the probe fails on one replica, flaps, or is missing
  interval: 1m
  external_labels: {seed: seed-a}
  input_series:
  - {series: 'machinestate_webhook_probe_success{job="seed",namespace="x",pod="healthy"}', values: 1+0x60}
  - {series: 'up{job="seed",namespace="x",pod="healthy"}', values: 1+0x60}
  - {series: 'up{job="seed",namespace="x",pod="without"}', values: _x40 1+0x20}
  - {series: 'machinestate_webhook_probe_success{job="seed",namespace="x",pod="failing"}', values: 1+0x19 0+0x20 1+0x20}
  - {series: 'machinestate_webhook_probe_success{job="seed",namespace="x",pod="flapping"}', values: 1+0x29 0 0 1 0 1 0 0 1 0 1 0 0 1 0 1 0 0 1 0 1 0 0 1 0 1 0 0 1 0 1 0}
  promql_expr_test:
  - expr: count by (pod) (ALERTS{alertname="MachineStateWebhookNotCalled", alertstate="firing"})
    eval_time: 60m
    exp_samples: [{labels: '{pod="flapping"}', value: 1}, {labels: '{pod="without"}', value: 1}]
  alert_rule_test:
  - alertname: MachineStateWebhookNotCalled
    eval_time: 25m
    exp_alerts:
    - exp_labels: {severity: critical, visibility: operator, service: machinestate, type: seed, namespace: x, pod: failing}
      exp_annotations:
        summary: The machine state webhook runs, but does not guard.
        description: 'The probe of pod x/failing fails, so migrations may continue unchecked. Run in the garden: kubectl machinestate status seed-a'
        runbook_url: https://github.com/machinestate/machinestate/blob/main/docs/alerts.md#machinestatewebhooknotcalled
