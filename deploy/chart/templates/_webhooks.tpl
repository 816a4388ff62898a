{{/*
Workers and ShootStates are registered twice. failurePolicy applies to the objects that show a running
migration. Other writes can be denied too, but CEL cannot tell them from a routine reconcile or a periodic
backup, and those must never wait for the webhook.
*/}}
{{- define "webhooks" -}}
{{- if eq .Values.role "seed" }}
  {{- $operation := "object.metadata.?annotations[?'gardener.cloud/operation'].orValue('')" }}
  {{- $migrating := printf "%s in ['migrate', 'wait-for-state', 'restore']" $operation }}
  {{- range $name, $whileMigrating := dict "workers" true "idle-workers" false }}
- {{ include "webhook" (dict "root" $ "name" $name "path" "/validate-worker" "useFailurePolicy" $whileMigrating) | nindent 2 | trim }}
  rules:
  - apiGroups: [extensions.gardener.cloud]
    apiVersions: [v1alpha1]
    resources: [workers, workers/status]
    operations: [UPDATE]
    scope: Namespaced
  matchConditions:
  - name: holds-state
    expression: has(object.status) && has(object.status.state)
  - name: changes-state-or-starts-operation
    expression: >-
      !has(oldObject.status) || !has(oldObject.status.state) || oldObject.status.state != object.status.state ||
      ({{ $operation }} in ['migrate', 'restore'] &&
      ['gardener.cloud/operation', 'gardener.cloud/timestamp'].exists(key,
      object.metadata.?annotations[?key].orValue('') != oldObject.metadata.?annotations[?key].orValue('')))
  - name: {{ ternary "migrating" "not-migrating" $whileMigrating }}
    expression: {{ ternary $migrating (printf "!(%s)" $migrating) $whileMigrating | quote }}
  {{- end }}
  {{- /* Gardener rewrites a ManagedSeed's webhooks that could select Deployments in kube-system. */}}
  {{- $controlPlanes := list
    (dict "key" "gardener.cloud/role" "operator" "In" "values" (list "shoot"))
    (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list "kube-system")) }}
- {{ include "webhook" (dict "root" $ "name" "controllers" "path" "/validate-controller" "useFailurePolicy" false "namespaces" $controlPlanes) | nindent 2 | trim }}
  rules:
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, deployments/scale]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: is-machine-controller-manager
    expression: object.metadata.name == 'machine-controller-manager'
  - name: goes-up-from-zero
    expression: object.?spec.?replicas.orValue(0) > 0 && (oldObject == null || oldObject.?spec.?replicas.orValue(0) == 0)
{{- else }}
- {{ include "webhook" (dict "root" $ "name" "bindings" "path" "/validate-binding" "useFailurePolicy" true) | nindent 2 | trim }}
  rules:
  - apiGroups: [core.gardener.cloud]
    apiVersions: [v1beta1]
    resources: [shoots/binding]
    operations: [UPDATE]
    scope: Namespaced
  matchConditions:
  - name: changes-the-seed
    expression: has(oldObject.spec.seedName) && object.spec.?seedName.orValue('') != oldObject.spec.seedName
  - name: not-binding-back-while-pending
    expression: >-
      object.spec.?seedName.orValue('') != oldObject.?status.?seedName.orValue('') ||
      (oldObject.?status.?lastOperation.?type.orValue('') == 'Migrate' &&
      oldObject.?status.?lastOperation.?state.orValue('') != 'Succeeded')
  {{- /* gardener-controller-manager holds this finalizer from the start of Migrate to the end of Restore. */}}
  {{- $migrating := "'core.gardener.cloud/shootstate' in object.metadata.?finalizers.orValue([])" }}
  {{- range $name, $whileMigrating := dict "shootstates" true "idle-shootstates" false }}
- {{ include "webhook" (dict "root" $ "name" $name "path" "/validate-shootstate" "useFailurePolicy" $whileMigrating "writes" (include "keepsSafetyCopies" $)) | nindent 2 | trim }}
  rules:
  - apiGroups: [core.gardener.cloud]
    apiVersions: [v1beta1]
    resources: [shootstates]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: changes-machine-state-or-worker-state
    expression: >-
      {{- if include "keepsSafetyCopies" $ }}
      {{- /* Each save renews the timestamp, even one that equals the last backup. */}}
      (object.?spec.?gardener.orValue([]).exists(e, e.name == 'machine-state') && (oldObject == null ||
      object.metadata.?annotations[?'gardener.cloud/timestamp'].orValue('') !=
      oldObject.metadata.?annotations[?'gardener.cloud/timestamp'].orValue('') ||
      !oldObject.?spec.?gardener.orValue([]).exists(e, e.name == 'machine-state'))) ||
      {{- end }}
      (oldObject != null && oldObject.?spec.?gardener.orValue([]).exists(e, e.name == 'machine-state') &&
      oldObject.spec.gardener.filter(e, e.name == 'machine-state') !=
      object.?spec.?gardener.orValue([]).filter(e, e.name == 'machine-state')) ||
      (object.?spec.?extensions.orValue([]).exists(e, e.kind == 'Worker' && has(e.state)) && (oldObject == null ||
      object.spec.extensions.filter(e, e.kind == 'Worker') !=
      oldObject.?spec.?extensions.orValue([]).filter(e, e.kind == 'Worker')))
  - name: {{ ternary "migrating" "not-migrating" $whileMigrating }}
    expression: {{ ternary $migrating (printf "!(%s)" $migrating) $whileMigrating | quote }}
  {{- end }}
{{- end }}
{{- /* Only the webhook's own dry run matches. With Fail, the API server tells it why a call has failed. */}}
- name: probe.machinestate.gardener.cloud
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: {{ min .Values.timeoutSeconds 10 }}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: {{ include "registrationNamespace" . | quote }}}
  objectSelector:
    matchLabels: {machinestate.gardener.cloud/probe: "true"}
  {{- include "clientConfig" (dict "root" . "path" "/probe") | nindent 2 }}
  rules:
  - apiGroups: [{{ ternary `""` "core.gardener.cloud" (eq .Values.role "seed") }}]
    apiVersions: [{{ ternary "v1" "v1beta1" (eq .Values.role "seed") }}]
    resources: [{{ ternary "configmaps" "shootstates" (eq .Values.role "seed") }}]
    operations: [CREATE]
    scope: Namespaced
{{- end }}

{{- define "webhook" -}}
name: {{ .name }}.machinestate.gardener.cloud
admissionReviewVersions: [v1]
sideEffects: {{ if .writes }}NoneOnDryRun{{ else }}None{{ end }}
failurePolicy: {{ ternary .root.Values.failurePolicy "Ignore" .useFailurePolicy }}
timeoutSeconds: {{ .root.Values.timeoutSeconds }}
{{- $namespaces := deepCopy (.root.Values.namespaceSelector | default dict) }}
{{- with .namespaces }}
{{- $_ := set $namespaces "matchExpressions" (concat . ($namespaces.matchExpressions | default list)) }}
{{- end }}
{{- with $namespaces }}
namespaceSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- /* A Scale has no labels, so an objectSelector would open the gate. */}}
{{- if and .root.Values.objectSelector (not .namespaces) }}
objectSelector:
  {{- toYaml .root.Values.objectSelector | nindent 2 }}
{{- end }}
{{ include "clientConfig" . }}
{{- end }}

{{- define "clientConfig" -}}
clientConfig:
  {{- with include "url" .root }}
  url: {{ . }}{{ $.path }}
  {{- else }}
  service:
    name: {{ include "name" .root }}
    namespace: {{ .root.Release.Namespace }}
    port: {{ .root.Values.service.port }}
    path: {{ .path }}
  {{- end }}
{{- end }}
