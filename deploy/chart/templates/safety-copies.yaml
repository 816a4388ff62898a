{{- if and (include "hasRegistration" .) (include "keepsSafetyCopies" .) }}
# The copies outlive the chart.
apiVersion: v1
kind: Namespace
metadata:
  name: machinestate-copies
  annotations:
    helm.sh/resource-policy: keep
    resources.gardener.cloud/keep-object: "true"
{{- range $suffix, $verbs := dict "" "list, create, patch, delete" "-reader" "get, list" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "name" $ }}{{ $suffix }}
  namespace: machinestate-copies
  labels:
    {{- include "labels" $ | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [{{ $verbs }}]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "name" . }}
  namespace: machinestate-copies
  labels:
    {{- include "labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "name" . }}
subjects:
- {{ include "serviceAccountSubject" . | nindent 2 | trim }}
{{- end }}
