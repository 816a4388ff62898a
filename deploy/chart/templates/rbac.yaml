{{- if include "hasRegistration" . }}
{{- if not (include "byOperator" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "metadata" . | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "name" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
rules:
{{- if eq .Values.role "seed" }}
- apiGroups: [extensions.gardener.cloud]
  resources: [clusters]
  verbs: [get{{ if include "scans" . }}, list{{ end }}]
- apiGroups: [extensions.gardener.cloud]
  resources: [workers]
  verbs: [list]
- apiGroups: [machine.sapcloud.io]
  resources: [machinedeployments, machinesets, machines]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [machine-controller-manager]
  verbs: [get]
{{- else }}
- apiGroups: [core.gardener.cloud]
  resources: [seeds, shoots, shootstates]
  verbs: [get]
{{- end }}
# The policy of the same name limits a patch to the caBundle.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [{{ include "configurationName" . }}]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "name" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "name" . }}
subjects:
- {{ include "serviceAccountSubject" . | nindent 2 | trim }}
{{- end }}
