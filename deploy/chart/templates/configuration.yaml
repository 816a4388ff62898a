{{- $certificates := .Values.certificates }}
{{- $split := or (include "runsElsewhere" .) (not .Values.parts.runtime) (not .Values.parts.registration) }}
{{- if and (include "byOperator" .) (ne .Values.role "garden") }}
  {{- fail "an Extension's admission deployment needs role=garden" }}
{{- else if and $split (not (include "runsElsewhere" .)) }}
  {{- fail "with the parts in two clusters, both installs need kubeconfigSecret" }}
{{- else if and (eq $certificates.source "self") $certificates.caBundle }}
  {{- fail "certificates.caBundle cannot be used with certificates.source=self, which publishes its own CA" }}
{{- else if and (not $certificates.caBundle) (or (eq $certificates.source "secret") (and (eq $certificates.source "cert-manager") $split)) }}
  {{- fail "certificates.caBundle is needed with source=secret, and with cert-manager in another cluster" }}
{{- end }}
{{- if include "hasRegistration" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "configurationName" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
  {{- $injected := and (eq $certificates.source "cert-manager") (not $certificates.caBundle) }}
  {{- if or $injected (include "ignoredByResourceManager" .) }}
  annotations:
    {{- if $injected }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "name" . }}
    {{- end }}
    {{- if include "ignoredByResourceManager" . }}
    resources.gardener.cloud/ignore: "true"
    {{- end }}
  {{- end }}
webhooks:
{{- include "webhooks" . }}
{{- end }}
