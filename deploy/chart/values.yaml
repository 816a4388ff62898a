# seed guards Workers. garden guards bindings and ShootStates.
role: seed
# enforce denies. warn allows and tells the client. audit allows and only logs.
mode: enforce
# Deny a duplicate with gardenlet 1.92 to 1.133 too.
strict: false
# With Fail, a migration waits while the webhook is down. Other requests never do.
failurePolicy: Ignore
timeoutSeconds: 10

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
  # Webhook configuration, ServiceAccount, RBAC and the self-managed certificate.
  registration: true
# Secret in the runtime cluster whose key "kubeconfig" leads to the guarded cluster, if that is another.
kubeconfigSecret: ""
# Register by this URL, without a path. With kubeconfigSecret it defaults to https://NAME.NAMESPACE.
url: ""

# Seed role: Secret whose key "kubeconfig" may get ShootStates in the garden. Gardener's own rollout
# injects one instead.
gardenKubeconfigSecret: ""

certificates:
  # self issues and rotates them. cert-manager asks for one. secret mounts secretName.
  source: self
  secretName: ""
  # PEM of the CA. Needed with secret, and with cert-manager if the parts are in two clusters.
  caBundle: ""
  # For cert-manager. By default a CA that the chart has it create.
  issuerRef: {}

service:
  port: 443

replicas: 2
resources:
  requests:
    cpu: 10m
    memory: 64Mi
  # One state at the decoding limits can take more than half of this.
  limits:
    memory: 1Gi
# On Gardener clusters: gardener-system-900 in a seed, gardener-garden-system-400 for the garden.
priorityClassName: ""
podLabels: {}
nodeSelector: {}
tolerations: []

# A ServiceMonitor and a PrometheusRule, for the Prometheus operator.
alerts:
  enabled: false
  # What your Prometheus selects them by.
  labels: {}

# Set by Gardener when it rolls the chart out.
gardener: {}
