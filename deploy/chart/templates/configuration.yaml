{{- $certificates := .Values.certificates }}
{{- $split := or (include "runsElsewhere" .) (not .Values.parts.runtime) (not .Values.parts.registration) }}
{{- if and (include "byOperator" .) (ne .Values.role "garden") }}
  {{- fail "an Extension's admission deployment needs role=garden" }}
{{- else if and $split (not (include "runsElsewhere" .)) }}
  {{- fail "with the parts in two clusters, both installs need kubeconfigSecret" }}
{{- else if and (eq $certificates.source "self") $certificates.caBundle }}
  {{- fail "certificates.caBundle cannot be used with certificates.source=self, which publishes its own CA" }}
{{- else if and (eq $certificates.source "secret") (not $certificates.caBundle) }}
  {{- fail "certificates.source=secret needs certificates.caBundle" }}
{{- end }}
{{- if include "hasRegistration" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "configurationName" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
  annotations:
    machinestate.gardener.cloud/reports: {{ .Release.Namespace }}/{{ include "name" . }}
    {{- $conditions := list }}
    {{- range include "webhooks" . | fromYamlArray }}{{ range .matchConditions }}{{ $conditions = append $conditions .expression }}{{ end }}{{ end }}
    machinestate.gardener.cloud/conditions-sha256: {{ join "\n" $conditions | sha256sum | quote }}
    {{- if .Values.gardener }}
    resources.gardener.cloud/ignore: "true"
    {{- end }}
# The pods publish the caBundle.
webhooks:
{{- include "webhooks" . }}
{{- end }}
