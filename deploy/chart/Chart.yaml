apiVersion: v2
name: machinestate-webhook
description: Keeps duplicated and incomplete machine state out of Gardener's control plane migrations
type: application
# make dist sets both to the release's version.
version: 0.0.0-dev
appVersion: dev
# matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
