{{- if include "hasRuntime" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "metadata" . | nindent 2 }}
  annotations:
    {{- if include "runsElsewhere" . }}
    networking.resources.gardener.cloud/from-all-webhook-targets-allowed-ports: '[{"protocol":"TCP","port":9443}]'
    {{- end }}
    {{- /* Only in namespace garden does gardener-apiserver count as a source of webhook calls. */}}
    {{- if not (and (include "runsElsewhere" .) (eq .Release.Namespace "garden")) }}
    networking.resources.gardener.cloud/from-world-to-ports: '[{"protocol":"TCP","port":9443}]'
    {{- end }}
    networking.resources.gardener.cloud/from-all-{{ .Values.role }}-scrape-targets-allowed-ports: '[{"protocol":"TCP","port":8080}]'
    {{- if ne .Release.Namespace "garden" }}
    networking.resources.gardener.cloud/namespace-selectors: '[{"matchLabels":{"kubernetes.io/metadata.name":"garden"}}]'
    networking.resources.gardener.cloud/pod-label-selector-namespace-alias: extensions
    {{- end }}
spec:
  selector:
    {{- include "selector" . | nindent 4 }}
  ports:
  - {name: webhook, port: {{ .Values.service.port }}, targetPort: 9443}
  - {name: metrics, port: 8080, targetPort: 8080}
{{- end }}
