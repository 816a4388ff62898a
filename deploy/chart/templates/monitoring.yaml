{{- if and (include "hasRuntime" .) .Values.alerts.enabled }}
{{- if has (include "prometheus" .) (list "aggregate" "seed" "garden") }}
{{- /*
With the feature gate PrometheusHealthChecks, these count a target that is down, a job without samples, and a scrape pool
without targets against the health of the seed or the garden. Only gardenlet tells a chart of that gate, so it is taken to be on.
A ServiceMonitor's pool is empty when no pod starts. This one also has Prometheus itself, and of the pods only the ready ones.
*/}}
apiVersion: monitoring.coreos.com/v1alpha1
kind: ScrapeConfig
metadata:
  {{- include "metadata" . | nindent 2 }}
    {{- include "monitoringLabels" . | nindent 4 }}
spec:
  staticConfigs:
  - targets: ["localhost:9090"]
    labels: {service: {{ include "name" . }}-placeholder}
  kubernetesSDConfigs:
  - role: Endpoints
    namespaces: {names: [{{ .Release.Namespace | quote }}]}
  relabelings:
  - sourceLabels: [service, __meta_kubernetes_service_name, __meta_kubernetes_endpoint_port_name, __meta_kubernetes_endpoint_ready]
    regex: {{ printf ".+;;;|;%s;metrics;true" (include "name" .) | quote }}
    action: keep
  - {sourceLabels: [service], targetLabel: job, action: replace}
  - {sourceLabels: [__meta_kubernetes_service_name], regex: (.+), targetLabel: service, action: replace}
  - {sourceLabels: [__meta_kubernetes_service_name], regex: (.+), targetLabel: job, replacement: {{ include "targetJob" . }}, action: replace}
  - {sourceLabels: [__meta_kubernetes_namespace], targetLabel: namespace, action: replace}
  - {sourceLabels: [__meta_kubernetes_pod_name], targetLabel: pod, action: replace}
  metricRelabelings:
  - sourceLabels: [service, __name__]
    regex: {{ printf "%s;.+|.+;prometheus_build_info" (include "name" .) | quote }}
    action: keep
  - {sourceLabels: [service], targetLabel: job, action: replace}
{{- else }}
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
{{- end }}
{{- if and .Values.gardener (eq (include "prometheus" .) "aggregate") (ne .Release.Namespace "garden") }}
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
