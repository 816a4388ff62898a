{{- if include "hasRegistration" . }}
# Each replica writes the result of its probe here, for kubectl machinestate status.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "metadata" . | nindent 2 }}
  annotations:
    resources.gardener.cloud/ignore: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "name" . }}-probe
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ include "name" . }}]
  verbs: [get, patch]
# The probe is a dry run of a server-side apply. Unlike a plain create, that can be limited to one name.
- apiGroups: [{{ ternary `""` "core.gardener.cloud" (eq .Values.role "seed") }}]
  resources: [{{ ternary "configmaps" "shootstates" (eq .Values.role "seed") }}]
  resourceNames: [machinestate-probe]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "name" . }}-probe
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "name" . }}-probe
subjects:
- {{ include "serviceAccountSubject" . | nindent 2 | trim }}
{{- end }}
