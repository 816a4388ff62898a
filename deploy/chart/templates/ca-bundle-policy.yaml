{{- if include "hasRegistration" . }}
{{- $account := include "serviceAccountSubject" . | fromYaml }}
# Whoever may patch a webhook configuration can have any write in the cluster sent anywhere, Secrets included.
# RBAC cannot limit a patch to a field, so this policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "name" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [admissionregistration.k8s.io]
      apiVersions: ["*"]
      resources: [validatingwebhookconfigurations]
      operations: [UPDATE]
  matchConditions:
  - name: by-the-webhook
    expression: request.userInfo.username == 'system:serviceaccount:{{ $account.namespace }}:{{ $account.name }}'
  validations:
  - message: the webhook may change only the caBundle
    expression: >-
      {{- range list "labels" "annotations" "finalizers" "ownerReferences" }}
      object.metadata.?{{ . }} == oldObject.metadata.?{{ . }} &&
      {{- end }}
      object.?webhooks.orValue([]).size() == oldObject.webhooks.size() &&
      object.webhooks.all(hook, oldObject.webhooks.exists(old,
      {{- range list "rules" "matchConditions" "matchPolicy" "namespaceSelector" "objectSelector" "failurePolicy" "sideEffects" "timeoutSeconds" "admissionReviewVersions" }}
      hook.?{{ . }} == old.?{{ . }} &&
      {{- end }}
      hook.clientConfig.?url == old.clientConfig.?url &&
      hook.clientConfig.?service == old.clientConfig.?service &&
      hook.name == old.name))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "name" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  policyName: {{ include "name" . }}
  validationActions: [Deny]
{{- end }}
