apiVersion: machinestate.gardener.cloud/v1
kind: MigrationPlan
time: "2026-03-01T12:00:00Z"
dir: CHG123
flags:
  maxParallel: 3
  shootTimeout: 1h0m0s
  bindUntil: 6h
  margin: 30m0s
  repair: true
  ignore:
  - maintenance-window
  suppress:
  - frozen-deployment=garden-dev/*
  failOn: error
  strict: false
  nodes: false
  skipSecrets: false
shoots:
- namespace: garden-dev
  name: a
  uid: uid-a
  from: seed-a
  to: seed-b
  state: ready
  warnings:
  - The Nodes were not read.
  machines: 2
  guard: webhook
- namespace: garden-dev
  name: b
  uid: uid-b
  from: seed-a
  to: seed-c
  state: waiting
  detail: Its maintenance window is near.
  machines: 2
  guard: repair
