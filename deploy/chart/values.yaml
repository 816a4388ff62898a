# seed guards Workers and the start of machine-controller-manager. garden guards bindings and ShootStates.
role: seed
# enforce denies. warn allows, with a warning to the client. audit allows and only logs.
mode: enforce
# Deny a duplicate with gardenlet 1.92 to 1.133 too.
strict: false
# With Fail, a migration waits while the webhook is down. Other requests never do.
failurePolicy: Ignore
timeoutSeconds: 10
# Limit the webhook to some control plane namespaces in a seed, or to some projects in the garden.
namespaceSelector: {}
# Limit it by the labels of the Worker, Shoot or ShootState. This does not limit the gate.
objectSelector: {}

# Name of all objects. By default machinestate-webhook-ROLE.
name: ""

image:
  # No image is published: build one with make image, and push it to your registry.
  repository: machinestate-webhook
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The garden role runs in the runtime cluster, and registers in the virtual garden.
# Install the chart in each, with the other part turned off.
parts:
  # Deployment, Service, PodDisruptionBudget and alerts.
  runtime: true
  # Webhook configuration, ServiceAccount, RBAC, admission policy and the self-managed certificate.
  registration: true
# Secret in the runtime cluster whose key "kubeconfig" is for the guarded cluster, if the pods run in another.
kubeconfigSecret: ""
# Register by this URL, without a path. With kubeconfigSecret it defaults to https://NAME.NAMESPACE.
url: ""

# Seed role: Secret whose key "kubeconfig" may get ShootStates in the garden. Gardener's own rollout
# injects one instead.
gardenKubeconfigSecret: ""

# Garden role: keep each migration's saved state in the namespace machinestate-copies.
safetyCopies:
  enabled: true
  # How long a copy stays after the restore has succeeded.
  retention: 168h

# Seed role: check every shoot periodically, and expose the findings as metrics.
scan:
  enabled: false
  interval: 15m

certificates:
  # self: the webhook issues and rotates them. cert-manager: cert-manager does. secret: secretName is mounted.
  source: self
  secretName: ""
  # PEM of the CA. Needed with secret, and with an issuer of cert-manager that writes no ca.crt.
  caBundle: ""
  # For cert-manager. By default the chart adds a self-signed CA.
  issuerRef: {}

service:
  port: 443

replicas: 2
resources:
  requests:
    # It is idle nearly always. But on a busy node this is all that it gets, and a slow request is allowed unchecked.
    cpu: 250m
    memory: 64Mi
  # One state at the decoding limits can take more than half of this.
  limits:
    memory: 1Gi
# On Gardener clusters: gardener-system-900 in a seed, gardener-garden-system-400 for the garden.
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
affinity: {}
tolerations: []
# More flags for the webhook. They come last, so they win.
extraArgs: []

# For the Prometheus operator: a PrometheusRule, and a ServiceMonitor or, for Gardener's Prometheus, a ScrapeConfig.
alerts:
  enabled: false
  # Labels by which your Prometheus selects them. Under Gardener, by default those of its alerting Prometheus.
  labels: {}
  # Where the folder docs is served. Each alert links to its section there.
  docsURL: https://github.com/machinestate/machinestate/blob/main/docs

# Set by Gardener when it rolls the chart out.
gardener: {}
