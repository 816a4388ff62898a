{{- if and (include "hasRuntime" .) (eq .Values.certificates.source "cert-manager") }}
{{- $name := include "name" . }}
{{- if not .Values.certificates.issuerRef }}
# A long-lived CA, so that renewing the serving certificate does not change the caBundle.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-self-signed
  namespace: {{ .Release.Namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  duration: 87600h
  secretName: {{ $name }}-ca
  issuerRef:
    name: {{ $name }}-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "metadata" . | nindent 2 }}
spec:
  secretName: {{ include "certSecret" . }}
  dnsNames: [{{ include "host" . }}]
  issuerRef:
    {{- toYaml (.Values.certificates.issuerRef | default (dict "name" $name)) | nindent 4 }}
{{- end }}
