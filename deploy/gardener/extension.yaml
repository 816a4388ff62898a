# Installs both roles through gardener-operator. In your own copy, set the chart and the image, begin with
# one seed, and later set the modes.
apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
metadata:
  name: machinestate-webhook
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  deployment:
    extension:
      helm: &chart
        ociRepository:
          ref: registry.example.com/charts/machinestate-webhook:0.0.0-dev
      values:
        image: &image
          repository: registry.example.com/machinestate-webhook
          tag: dev
        mode: warn
        priorityClassName: gardener-system-900
        alerts:
          enabled: true
      injectGardenKubeconfig: true
      policy: Always
      seedSelector:
        matchExpressions:
        - key: machinestate.gardener.cloud/webhook
          operator: NotIn
          values: [disabled]
    admission:
      runtimeCluster:
        helm: *chart
      virtualCluster:
        helm: *chart
      values:
        role: garden
        image: *image
        mode: warn
        alerts:
          enabled: true
