# Installs both roles through gardener-operator. In your own copy, set the chart and the image, and begin with
# one seed.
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
        mode: enforce
        priorityClassName: gardener-system-900
        alerts:
          enabled: true
      injectGardenKubeconfig: true
      policy: Always
      seedSelector:
        matchExpressions:
        # Gardener keeps the label name.seed.gardener.cloud/SEED on that seed, and on each ManagedSeed that it hosts.
        # To begin with one seed, choose one that hosts none, and add:
        # - {key: name.seed.gardener.cloud/SEED, operator: Exists}
        # To leave out a seed and those that it hosts, add:
        # - {key: name.seed.gardener.cloud/SEED, operator: DoesNotExist}
        # This label leaves out a single seed. Set it in gardenlet's seedConfig: gardenlet resets a Seed's labels at each start.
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
        mode: enforce
        alerts:
          enabled: true
