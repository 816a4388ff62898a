{{- if and (include "hasRuntime" .) .Values.alerts.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "metadata" . | nindent 2 }}
    {{- include "monitoringLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  endpoints:
  - port: metrics
    relabelings:
    - {targetLabel: job, replacement: {{ include "name" . }}}
{{- if and .Values.gardener (eq (include "monitoringLabels" . | fromYaml).prometheus "aggregate") (ne .Release.Namespace "garden") }}
{{- /* Gardener's own policies let only the Prometheus "seed" reach an extension, and that one sends no alerts. */}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "name" . }}-from-prometheus
  namespace: {{ .Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports: [{protocol: TCP, port: 8080}]
    from:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: garden}}
      podSelector: {matchLabels: {observability.gardener.cloud/app: prometheus-aggregate}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: prometheus-to-{{ include "name" . }}
  namespace: garden
spec:
  podSelector: {matchLabels: {observability.gardener.cloud/app: prometheus-aggregate}}
  policyTypes: [Egress]
  egress:
  - ports: [{protocol: TCP, port: 8080}]
    to:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace }}}}
      podSelector:
        matchLabels:
          {{- include "selector" . | nindent 10 }}
{{- end }}
{{- end }}
