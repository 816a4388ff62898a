{{- if and (include "hasRegistration" .) (eq .Values.certificates.source "self") }}
# The webhook fills this Secret. The chart creates it, so that the webhook needs no permission to create Secrets.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "certSecret" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "labels" . | nindent 4 }}
  annotations:
    resources.gardener.cloud/ignore: "true"
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "metadata" . | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "certSecret" . }}]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "name" . }}
subjects:
- {{ include "serviceAccountSubject" . | nindent 2 | trim }}
{{- end }}
