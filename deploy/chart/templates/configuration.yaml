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
    {{- $lines := list }}
    {{- range include "webhooks" . | fromYamlArray }}
    {{- range .rules }}{{ $lines = append $lines (printf "%v %v %v %v %v" .apiGroups .apiVersions .resources .operations .scope) }}{{ end }}
    {{- range .matchConditions }}{{ $lines = append $lines .expression }}{{ end }}
    {{- end }}
    machinestate.gardener.cloud/rules-sha256: {{ join "\n" $lines | sha256sum | quote }}
    {{- if .Values.gardener }}
    resources.gardener.cloud/ignore: "true"
    {{- end }}
# The pods publish the caBundle.
webhooks:
{{- include "webhooks" . }}
{{- end }}
