{{- if include "hasRuntime" . }}
{{- $self := eq .Values.certificates.source "self" }}
{{- $secrets := dict }}
{{- if not $self }}{{ $_ := set $secrets "tls" (include "certSecret" .) }}{{ end }}
{{- with .Values.kubeconfigSecret }}{{ $_ := set $secrets "guarded" . }}{{ end }}
{{- if eq .Values.role "seed" }}{{ with .Values.gardenKubeconfigSecret }}{{ $_ := set $secrets "garden" . }}{{ end }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "metadata" . | nindent 2 }}
    high-availability-config.resources.gardener.cloud/type: server
  annotations:
    # A pod that cannot start would make the seed unhealthy, and gardenlet would stop every shoot operation.
    resources.gardener.cloud/skip-health-check: "true"
    # Without this, Gardener's webhook for high availability sets 2 replicas.
    high-availability-config.resources.gardener.cloud/replicas: {{ .Values.replicas | quote }}
spec:
  replicas: {{ .Values.replicas }}
  revisionHistoryLimit: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "labels" . | nindent 8 }}
        networking.gardener.cloud/to-dns: allowed
        {{- if include "runsElsewhere" . }}
        networking.resources.gardener.cloud/to-{{ if ne .Release.Namespace "garden" }}garden-{{ end }}virtual-garden-kube-apiserver-tcp-443: allowed
        {{- else }}
        networking.gardener.cloud/to-runtime-apiserver: allowed
        {{- end }}
        {{- if include "gardenKubeconfig" . }}
        networking.gardener.cloud/to-private-networks: allowed
        networking.gardener.cloud/to-public-networks: allowed
        networking.resources.gardener.cloud/to-garden-virtual-garden-kube-apiserver-tcp-443: allowed
        networking.resources.gardener.cloud/to-all-istio-ingresses-istio-ingressgateway-tcp-9443: allowed
        {{- end }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- if include "runsElsewhere" . }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ include "name" . }}
      {{- end }}
      {{- with .Values.priorityClassName | default (dig "gardener" "runtimeCluster" "priorityClassName" "" .Values.AsMap) }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $field }}
      {{- toYaml (dict $field .) | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "selector" $ | nindent 12 }}
      {{- end }}
      containers:
      - name: webhook
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - --role={{ .Values.role }}
        - --mode={{ .Values.mode }}
        - --strict={{ .Values.strict }}
        - --deadline={{ mul .Values.timeoutSeconds 750 }}ms
        {{- if .Values.kubeconfigSecret }}
        - --kubeconfig=/var/run/machinestate/guarded/kubeconfig
        {{- else if include "byOperator" . }}
        - --kubeconfig=/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/kubeconfig
        {{- end }}
        {{- with include "gardenKubeconfig" . }}
        - --garden-kubeconfig={{ . }}
        {{- end }}
        {{- if include "keepsSafetyCopies" . }}
        - --safety-copies
        - --safety-copy-retention={{ dig "safetyCopies" "retention" "168h" .Values.AsMap }}
        {{- end }}
        {{- if include "scans" . }}
        - --scan-interval={{ dig "scan" "interval" "15m" .Values.AsMap }}
        {{- end }}
        {{- if $self }}
        - --cert-secret={{ include "registrationNamespace" . }}/{{ include "certSecret" . }}
        {{- else }}
        - --cert-dir=/var/run/machinestate/tls
        - --publish-ca
        {{- with .Values.certificates.caBundle }}
        - --ca-bundle={{ b64enc . }}
        {{- end }}
        {{- end }}
        {{- /* Behind a url, the API server may see the certificate of a proxy. */}}
        {{- if or $self (not .Values.url) }}
        - --cert-host={{ include "host" . }}
        {{- end }}
        - --webhook-configuration={{ include "configurationName" . }}
        {{- range .Values.extraArgs }}
        - {{ . | quote }}
        {{- end }}
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 3
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
          timeoutSeconds: 5
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
      {{- if $secrets }}
        volumeMounts:
        {{- range $volume, $_ := $secrets }}
        - {name: {{ $volume }}, mountPath: /var/run/machinestate/{{ $volume }}, readOnly: true}
        {{- end }}
      volumes:
      {{- range $volume, $secret := $secrets }}
      - name: {{ $volume }}
        secret:
          secretName: {{ $secret | quote }}
      {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
{{- end }}
