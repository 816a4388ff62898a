apiVersion: v1
items:
- apiVersion: core.gardener.cloud/v1beta1
  kind: Shoot
  metadata:
    annotations:
      gardener.cloud/created-by: admin
      shoot.gardener.cloud/tasks: deployInfrastructure,deployDNSRecordInternal,deployDNSRecordExternal,deployDNSRecordIngress
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 3
    labels:
      name.seed.gardener.cloud/seed-b: "true"
      networking.extensions.gardener.cloud/calico: "true"
      operatingsystemconfig.extensions.gardener.cloud/linux: "true"
      provider.extensions.gardener.cloud/cloud: "true"
    managedFields:
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:cloudProfile:
            .: {}
            f:kind: {}
            f:name: {}
          f:credentialsBindingName: {}
          f:kubernetes:
            f:kubeAPIServer:
              .: {}
              f:defaultNotReadyTolerationSeconds: {}
              f:defaultUnreachableTolerationSeconds: {}
              f:encryptionConfig:
                .: {}
                f:provider:
                  .: {}
                  f:type: {}
              f:eventTTL: {}
              f:logging:
                .: {}
                f:verbosity: {}
              f:requests:
                .: {}
                f:maxMutatingInflight: {}
                f:maxNonMutatingInflight: {}
            f:kubeControllerManager:
              .: {}
              f:nodeCIDRMaskSize: {}
              f:nodeMonitorGracePeriod: {}
            f:kubeProxy:
              .: {}
              f:enabled: {}
              f:mode: {}
            f:kubeScheduler:
              .: {}
              f:profile: {}
            f:kubelet:
              .: {}
              f:failSwapOn: {}
              f:imageGCHighThresholdPercent: {}
              f:imageGCLowThresholdPercent: {}
              f:imageMaximumGCAge: {}
              f:imageMinimumGCAge: {}
              f:serializeImagePulls: {}
            f:version: {}
          f:maintenance:
            .: {}
            f:autoUpdate:
              .: {}
              f:kubernetesVersion: {}
              f:machineImageVersion: {}
            f:timeWindow:
              .: {}
              f:begin: {}
              f:end: {}
          f:networking:
            .: {}
            f:ipFamilies: {}
            f:nodes: {}
            f:pods: {}
            f:services: {}
            f:type: {}
          f:provider:
            f:type: {}
            f:workers:
              .: {}
              k:{"name":"batch"}:
                .: {}
                f:cri:
                  .: {}
                  f:name: {}
                f:machine:
                  .: {}
                  f:image:
                    .: {}
                    f:name: {}
                    f:version: {}
                  f:type: {}
                f:maxSurge: {}
                f:maxUnavailable: {}
                f:maximum: {}
                f:minimum: {}
                f:name: {}
                f:systemComponents:
                  .: {}
                  f:allow: {}
                f:updateStrategy: {}
                f:zones: {}
              k:{"name":"web"}:
                .: {}
                f:cri:
                  .: {}
                  f:name: {}
                f:machine:
                  .: {}
                  f:image:
                    .: {}
                    f:name: {}
                    f:version: {}
                  f:type: {}
                f:maxSurge: {}
                f:maxUnavailable: {}
                f:maximum: {}
                f:minimum: {}
                f:name: {}
                f:systemComponents:
                  .: {}
                  f:allow: {}
                f:updateStrategy: {}
                f:zones: {}
            f:workersSettings:
              .: {}
              f:sshAccess:
                .: {}
                f:enabled: {}
          f:purpose: {}
          f:region: {}
          f:schedulerName: {}
          f:seedSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:network: {}
          f:systemComponents:
            .: {}
            f:coreDNS:
              .: {}
              f:autoscaling:
                .: {}
                f:mode: {}
      manager: demo
      operation: Update
      time: "2026-12-31T12:42:45Z"
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:seedName: {}
      manager: demo
      operation: Update
      subresource: binding
      time: "2026-12-31T12:42:46Z"
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:gardener:
            f:id: {}
            f:name: {}
            f:version: {}
          f:lastOperation:
            .: {}
            f:description: {}
            f:lastUpdateTime: {}
            f:progress: {}
            f:state: {}
            f:type: {}
          f:observedGeneration: {}
          f:retryCycleStartTime: {}
          f:seedName: {}
          f:technicalID: {}
      manager: demo
      operation: Update
      subresource: status
      time: "2026-12-31T12:42:46Z"
    name: shop
    namespace: garden-dev
    resourceVersion: "237"
    uid: 22057401-b99d-45cf-b4b6-734416c0864a
  spec:
    cloudProfile:
      kind: CloudProfile
      name: cloud
    credentialsBindingName: cloud
    kubernetes:
      kubeAPIServer:
        defaultNotReadyTolerationSeconds: 300
        defaultUnreachableTolerationSeconds: 300
        encryptionConfig:
          provider:
            type: aescbc
        eventTTL: 1h0m0s
        logging:
          verbosity: 2
        requests:
          maxMutatingInflight: 200
          maxNonMutatingInflight: 400
      kubeControllerManager:
        nodeCIDRMaskSize: 24
        nodeMonitorGracePeriod: 40s
      kubeProxy:
        enabled: true
        mode: IPTables
      kubeScheduler:
        profile: balanced
      kubelet:
        failSwapOn: true
        imageGCHighThresholdPercent: 50
        imageGCLowThresholdPercent: 40
        imageMaximumGCAge: 0s
        imageMinimumGCAge: 2m0s
        kubeReserved:
          cpu: 80m
          memory: 1Gi
          pid: 20k
        serializeImagePulls: true
      version: 1.34.1
      verticalPodAutoscaler:
        cpuHistogramDecayHalfLife: 24h0m0s
        enabled: true
        evictAfterOOMThreshold: 10m0s
        evictionRateBurst: 1
        evictionRateLimit: -1
        evictionTolerance: 0.5
        memoryAggregationInterval: 24h0m0s
        memoryAggregationIntervalCount: 8
        memoryHistogramDecayHalfLife: 24h0m0s
        recommendationLowerBoundCPUPercentile: 0.5
        recommendationLowerBoundMemoryPercentile: 0.5
        recommendationMarginFraction: 0.15
        recommendationUpperBoundCPUPercentile: 0.95
        recommendationUpperBoundMemoryPercentile: 0.95
        recommenderInterval: 1m0s
        recommenderUpdateWorkerCount: 10
        targetCPUPercentile: 0.9
        targetMemoryPercentile: 0.9
        updaterInterval: 1m0s
    maintenance:
      autoRotation:
        credentials:
          etcdEncryptionKey:
            rotationPeriod: 672h0m0s
      autoUpdate:
        kubernetesVersion: true
        machineImageVersion: true
      timeWindow:
        begin: 004245+0000
        end: 014245+0000
    networking:
      ipFamilies:
      - IPv4
      nodes: 10.180.0.0/16
      pods: 100.96.0.0/11
      services: 100.64.0.0/13
      type: calico
    provider:
      type: cloud
      workers:
      - cri:
          name: containerd
        machine:
          architecture: amd64
          image:
            name: linux
            version: 1.0.0
          type: medium
        maxSurge: 1
        maxUnavailable: 0
        maximum: 10
        minimum: 2
        name: batch
        systemComponents:
          allow: true
        updateStrategy: AutoRollingUpdate
        zones:
        - north-1a
        - north-1b
      - cri:
          name: containerd
        machine:
          architecture: amd64
          image:
            name: linux
            version: 1.0.0
          type: medium
        maxSurge: 1
        maxUnavailable: 0
        maximum: 10
        minimum: 2
        name: web
        systemComponents:
          allow: true
        updateStrategy: AutoRollingUpdate
        zones:
        - north-1a
        - north-1b
      workersSettings:
        sshAccess:
          enabled: true
    purpose: evaluation
    region: north-1
    schedulerName: default-scheduler
    seedName: seed-b
    seedSelector:
      matchLabels:
        network: internal
    systemComponents:
      coreDNS:
        autoscaling:
          mode: horizontal
  status:
    gardener:
      id: "1"
      name: gardenlet
      version: v1.155.2
    hibernated: false
    lastOperation:
      description: Restore
      lastUpdateTime: "2026-12-31T12:42:46Z"
      progress: 0
      state: Processing
      type: Restore
    observedGeneration: 3
    retryCycleStartTime: "2026-12-31T12:42:46Z"
    seedName: seed-b
    technicalID: shoot--dev--shop
    uid: ""
- apiVersion: core.gardener.cloud/v1beta1
  kind: ShootState
  metadata:
    annotations:
      gardener.cloud/timestamp: "2026-12-31T12:42:46Z"
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 2
    managedFields:
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:gardener.cloud/timestamp: {}
        f:spec:
          f:extensions: {}
          f:gardener:
            .: {}
            k:{"name":"ca"}:
              .: {}
              f:data: {}
              f:labels:
                .: {}
                f:managed-by: {}
                f:persist: {}
              f:name: {}
              f:type: {}
            k:{"name":"machine-state"}:
              .: {}
              f:data: {}
              f:name: {}
              f:type: {}
      manager: gardenlet
      operation: Update
      time: "2026-12-31T12:42:46Z"
    name: shop
    namespace: garden-dev
    resourceVersion: "235"
    uid: 11886e74-101a-4102-9c98-b9ef9637795d
  spec:
    extensions:
    - kind: Worker
      name: shop
      state:
        state: H4sIAAAAAAAA/+yazXLbNhDH3wVnQSJAAgR0bS6daaczTdpLJwcQWEqsKYABIDtWhu/eoUS5kiNHVcrxh8KjzeV+AIvf7J/QF7RSellZeAdN7e5XYGNA8y8oLJ2LGBu4xTgsXYMLFfUSb0j30ENTV1oFNKeT/fvvoXvxry9oBVEZFVVnaNUK0PxpZ/hmKWiBJlvD0Ch9yhpNUK0KqLd59dFwhFVTqwh4qcISzZHkNM8zTjnrvX0rLGonSFnrooqVs1u/5qH86c26AG8hQphWbubhtgqVs2iOCGrbCbqprEFz9OtD2WiCVFP9Cb4361OcBtXo2q1N5+WWqLpZKoImKDSgv1rEADXo6PyuxKiXvwxdcfuwUz/VKnSe2wna+9zGOdi3wde7/bdu3Yd/tJC7rM77wiTVRHc7aJ2BD2cLON5N5XWXvVoZnnXBIN45f1PZxXShvAELfrrds1nnHNdOqxobGzBYVdTQpVuqOgDaRX/cKq7uUu+eoAmKrnG1W9xPdah2TqfwWa2aGqbarWYbZ3fGPi4xUYcvHHv92rBLGXyf8VGbLbxbN2iOtov12PKhNu0r3C+zdjaqyoI3T1rv/8TbJVELsBEH0B7i3skpi912ZQUrSZpJUwqeGFE+GaRxrj6bd7gPEVZYu1Xj7A5UKPo1HLZX2247vbK/gzL370E7awKasyTpbKKK67DrjxB/a8BvAbD/xx+NURE+VF1Rdl3Xbdt+fDg13ws3bO+yBX1+xO06tG9HTHFO8mnfQ13/NesIh/14Aol9Ho2vnK/i/fQE19AcpSeg+J1EHIwMjXe3lQH/87uuxbuI89ls1lc/u11hqbI8FargmkuaEZaiEScjTk7j5HJsTJBeew82vj968QReJt9FlI1sSv3SREkwATUSZU8UlUnJBBCuhSJJqtVIlJEoL0CUj533J/qZDqndKJaCy2wIDAnCOcvyTIjzZ5JehXa7sOKBtdvl0YfhKcXU0JRfm3Yr/isaizeFRqZYKmQGiaA6SVP9I2m3Hm74s/CSPT/ijietDNNEXPekdUCGs5NWwXkileBEpEyywrArm7RGnLyNSesy7bYnysbehpuXJkqKBStHouyJIhKSsSIrmEpTURQyH4kyEuW1aLc7KIa6ddu5wrxZ1H4IBBEuJMsZ5dk3zmOf/zWotovqHVizXRr7f1J03yq0AHptem3gT1l38BU2nxWG3VaRlKjUGKpSkfFCkHMo/FbOb0SpHcIM2783MX9upB3PVDmW6bXOVI9pcHai0qU00pgkLQsok1SWVzZRjQgZAiGvQJ0dUeTzJ5OXL0sRjgthRor0d2o6kVkJghspdZLokSIjRV6LIhvmLm3nCsuw2gzyUUhmWU5InvH03Dm8jnu0i+od+heQF8Yegp4UmxJIcW2KbOAPVK8BhEoUJuGyTHlKDOP0R1FkPcyw/RSGmaUuOWbHsxRJcEHYNQ9TBzg4O0xxylmqM5HKnBjC2PiRe2TI65Vke4z4EKN8WYxInBR0pMiOIpQmpZSMCiMoY8lIkZEizy7J2vafAAAA///GG0Q6tTYAAA==
    gardener:
    - data:
        data:
          ca.key: Tk9ULUEtUkVBTC1LRVktQ0FOQVJZ
        type: Opaque
      labels:
        managed-by: secrets-manager
        persist: "true"
      name: ca
      type: secret
    - data:
        state: H4sIAAAAAAAC/+zbT2/bOBYA8O/Cs+mIf0X6ur0ssIsFtp25DHrgn6dYE5lUJTppUvi7D2TLQZIm8aTVxE7KY2LqkRSffqCepG9oZdyyDvAB2iZeryCkHi2+oX4ZY8LYwyXG/TK22JrklviGDD920Da1Mz1asNn++I8wHPjHN7SCZLxJZmgYzArQ4ulg+GKpqEWzbcO+Ne6x1miGGmOh2Y5r7A0nWLWNSYCXpl+iBdKSliWXVIox2nPdos0MmRBiMqmOYRvX305/frG20AVI0M/reNbBZd3XMaAFImizmaGLOni0QP+9nTaaIdPWv0M3NhuHOO9N65q49kOUS2KadmkImqG+BffdSeyhAZdit5ticsv/TD3jze1K/asx/RB5M0P7mNt+7qxb8w/0vp+3G7t/cCJ3ozocCxPmiBtWMEQPnw5O4P5qms4NozcrL/nQGaSr2F3U4Xx+bjoPAbr5ds3OhuC4ic402IceQzC2gWG4lWl6QLveH6ZKbIahD7+gGUqxjU08v567vt4FncNXs2obmLu4OruJYde4S0tMzN0D7kf9vuEwZOjGEd9Ls/Murlu0QNuT9bDl7dxcV+PxNLsYkqkDdP7J1vs/8faUmHMICffgOkj7II+12C0Xt6IijGtfKVl4VT3ZSRtjc3Dc/XWfYIVdXLUx7KBCqVvD3fTabLaZXof/g/HXH8HF4Hu0EEUxtEkmrftdfvTpfy10WwD2//it9SbBp3qYVFg3zWaz+Xx71fwobrhaqV6/PnG7DB3TERNsNczHHBryr10nuJuPj5A4jqPt6tjV6Xr+iGtogdgjKP6giJPJ0HbxsvbQ/fvDkOJDj4uzs7Nx9meXK+ylKwzlunBSVJIaizInmZPHOXk5GzPk1l0HIX28d+AjvMx+SJRwxc/psUWhuCRlFmUvija8ZMpY6aSmnAiWRcmivBlRbnRbuWOLUmACJouyF8VwrYUCIp0ypGDOZFGyKEcQ5fMQ/Yl8plNWgyjWSmo+BUOKSCl4yZU6fE3Sd1ENeuGMJ64Gvbz3aTylmHrK5HurBtm/S6N9UzQKI5jSHApFXcGY+5WqQSNuuG/sTXh94u7vtAQuLXvfO607MhzcaSmhiS+MIVwT6oRWKHOSOTn1e7e9KF9Vp8WxReGYFiqLshfFSllooyRRTGhhvciiZFHejCg34bK/OLYoDCtRZVFu9ygF4cJyKwxjylpdZlGyKKdSDboCO9WbQbtQWLbnTTcFQUQqLUpBJX/mehzH/x7qQC+a78RVoJf2/ZOK7lOFWqD5faBnObwCe1QMh6UijBjmPTVMcWkVOUThc2N+I7Wfu5jhpeRfLl6btPt7KoWLQrzTPdVDDQ7uqHgJ3FWy5IIrzij4/HwtE3KKd2f3FAl/3qTyuIqUWLMqK7JTxFXaa+8LVlmoCqarrEhW5OQV+frFl9VxFZHYKp8VGd/1cYXmFSjptXZF4bIiWZFTqevQ6eo6FOt+dTPJTZDmvCSk5JIdug7fx/s9L5rv1N96vbDvKfSk2FdAbH6z5+QhNMr6QuqKSUa8kPRXqeuMmGG7LFv62qQ9+LqLYEHedWHnDgeHP+4ijgqtgFEHrOLa5kdl2ZCTvSXbMxK+9NPckv0EIwW2mZE9I5JKwRxXTJfEEyHyE/fMyOkz0vUp6eMyonFhaVZkpwilRaW1oMorKkSRFcmKvHplZ7P5KwAA//9k7UWJ5kcAAA==
      name: machine-state
      type: machine-state
- apiVersion: core.gardener.cloud/v1beta1
  kind: Seed
  metadata:
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 1
    labels:
      dnsrecord.extensions.gardener.cloud/cloud: "true"
      name.seed.gardener.cloud/seed-a: "true"
      network: internal
      provider.extensions.gardener.cloud/cloud: "true"
      seed.gardener.cloud/provider: cloud
      seed.gardener.cloud/region: north-1
    managedFields:
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:network: {}
        f:spec:
          f:backup:
            .: {}
            f:credentialsRef: {}
            f:provider: {}
          f:dns:
            f:internal:
              .: {}
              f:credentialsRef: {}
              f:domain: {}
              f:type: {}
            f:provider:
              .: {}
              f:credentialsRef: {}
              f:type: {}
          f:ingress:
            .: {}
            f:controller:
              .: {}
              f:kind: {}
            f:domain: {}
          f:networks:
            f:ipFamilies: {}
            f:nodes: {}
            f:pods: {}
            f:services: {}
          f:provider:
            f:region: {}
            f:type: {}
            f:zones: {}
          f:settings:
            .: {}
            f:dependencyWatchdog:
              .: {}
              f:prober:
                .: {}
                f:enabled: {}
              f:weeder:
                .: {}
                f:enabled: {}
            f:excessCapacityReservation:
              .: {}
              f:configs: {}
            f:loadBalancerServices:
              .: {}
              f:zonalIngress:
                .: {}
                f:enabled: {}
            f:persistentVolumeClaimAutoscaler:
              .: {}
              f:enabled: {}
            f:scheduling:
              .: {}
              f:visible: {}
            f:topologyAwareRouting:
              .: {}
              f:enabled: {}
            f:verticalPodAutoscaler:
              .: {}
              f:enabled: {}
      manager: demo
      operation: Update
      time: "2026-12-31T12:42:45Z"
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:allocatable:
            .: {}
            f:shoots: {}
          f:capacity:
            .: {}
            f:shoots: {}
          f:clusterIdentity: {}
          f:conditions:
            .: {}
            k:{"type":"BackupBucketsReady"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"GardenletReady"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"SeedSystemComponentsHealthy"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:gardener:
            .: {}
            f:id: {}
            f:name: {}
            f:version: {}
          f:lastOperation:
            .: {}
            f:description: {}
            f:lastUpdateTime: {}
            f:progress: {}
            f:state: {}
            f:type: {}
          f:observedGeneration: {}
      manager: demo
      operation: Update
      subresource: status
      time: "2026-12-31T12:42:45Z"
    name: seed-a
    resourceVersion: "226"
    uid: 7c01cb12-a88b-4d78-acff-fd0a076581cd
  spec:
    backup:
      credentialsRef:
        apiVersion: v1
        kind: Secret
        name: credentials
        namespace: garden
      provider: cloud
    dns:
      internal:
        credentialsRef:
          apiVersion: v1
          kind: Secret
          name: credentials
          namespace: garden
        domain: internal.example.com
        type: cloud
      provider:
        credentialsRef:
          apiVersion: v1
          kind: Secret
          name: credentials
          namespace: garden
        type: cloud
    ingress:
      controller:
        kind: nginx
      domain: seed-a.example.com
    networks:
      ipFamilies:
      - IPv4
      nodes: 10.12.0.0/16
      pods: 10.10.0.0/16
      services: 10.11.0.0/16
    provider:
      region: north-1
      type: cloud
      zones:
      - north-1a
      - north-1b
      - north-1c
    settings:
      dependencyWatchdog:
        prober:
          enabled: true
        weeder:
          enabled: true
      excessCapacityReservation:
        configs:
        - resources:
            cpu: "2"
            memory: 6Gi
      loadBalancerServices:
        zonalIngress:
          enabled: true
      persistentVolumeClaimAutoscaler:
        enabled: false
      scheduling:
        visible: true
      topologyAwareRouting:
        enabled: false
      verticalPodAutoscaler:
        enabled: true
  status:
    allocatable:
      shoots: 2k
    capacity:
      shoots: 2k
    clusterIdentity: seed-a-identity
    conditions:
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      lastUpdateTime: "2026-03-01T12:00:00Z"
      message: fine
      reason: Fine
      status: "True"
      type: GardenletReady
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      lastUpdateTime: "2026-03-01T12:00:00Z"
      message: fine
      reason: Fine
      status: "True"
      type: SeedSystemComponentsHealthy
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      lastUpdateTime: "2026-03-01T12:00:00Z"
      message: fine
      reason: Fine
      status: "True"
      type: BackupBucketsReady
    gardener:
      id: "1"
      name: gardenlet
      version: v1.155.2
    lastOperation:
      description: Reconcile
      lastUpdateTime: "2026-03-01T12:00:00Z"
      progress: 100
      state: Succeeded
      type: Reconcile
    observedGeneration: 1
- apiVersion: core.gardener.cloud/v1beta1
  kind: Seed
  metadata:
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 1
    labels:
      dnsrecord.extensions.gardener.cloud/cloud: "true"
      name.seed.gardener.cloud/seed-b: "true"
      network: internal
      provider.extensions.gardener.cloud/cloud: "true"
      seed.gardener.cloud/provider: cloud
      seed.gardener.cloud/region: north-1
    managedFields:
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:network: {}
        f:spec:
          f:backup:
            .: {}
            f:credentialsRef: {}
            f:provider: {}
          f:dns:
            f:internal:
              .: {}
              f:credentialsRef: {}
              f:domain: {}
              f:type: {}
            f:provider:
              .: {}
              f:credentialsRef: {}
              f:type: {}
          f:ingress:
            .: {}
            f:controller:
              .: {}
              f:kind: {}
            f:domain: {}
          f:networks:
            f:ipFamilies: {}
            f:nodes: {}
            f:pods: {}
            f:services: {}
          f:provider:
            f:region: {}
            f:type: {}
            f:zones: {}
          f:settings:
            .: {}
            f:dependencyWatchdog:
              .: {}
              f:prober:
                .: {}
                f:enabled: {}
              f:weeder:
                .: {}
                f:enabled: {}
            f:excessCapacityReservation:
              .: {}
              f:configs: {}
            f:loadBalancerServices:
              .: {}
              f:zonalIngress:
                .: {}
                f:enabled: {}
            f:persistentVolumeClaimAutoscaler:
              .: {}
              f:enabled: {}
            f:scheduling:
              .: {}
              f:visible: {}
            f:topologyAwareRouting:
              .: {}
              f:enabled: {}
            f:verticalPodAutoscaler:
              .: {}
              f:enabled: {}
      manager: demo
      operation: Update
      time: "2026-12-31T12:42:45Z"
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:allocatable:
            .: {}
            f:shoots: {}
          f:capacity:
            .: {}
            f:shoots: {}
          f:clusterIdentity: {}
          f:conditions:
            .: {}
            k:{"type":"BackupBucketsReady"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"GardenletReady"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"SeedSystemComponentsHealthy"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:gardener:
            .: {}
            f:id: {}
            f:name: {}
            f:version: {}
          f:lastOperation:
            .: {}
            f:description: {}
            f:lastUpdateTime: {}
            f:progress: {}
            f:state: {}
            f:type: {}
          f:observedGeneration: {}
      manager: demo
      operation: Update
      subresource: status
      time: "2026-12-31T12:42:45Z"
    name: seed-b
    resourceVersion: "228"
    uid: 263059ec-0cd1-43ce-b7f5-345020993766
  spec:
    backup:
      credentialsRef:
        apiVersion: v1
        kind: Secret
        name: credentials
        namespace: garden
      provider: cloud
    dns:
      internal:
        credentialsRef:
          apiVersion: v1
          kind: Secret
          name: credentials
          namespace: garden
        domain: internal.example.com
        type: cloud
      provider:
        credentialsRef:
          apiVersion: v1
          kind: Secret
          name: credentials
          namespace: garden
        type: cloud
    ingress:
      controller:
        kind: nginx
      domain: seed-b.example.com
    networks:
      ipFamilies:
      - IPv4
      nodes: 10.12.0.0/16
      pods: 10.10.0.0/16
      services: 10.11.0.0/16
    provider:
      region: north-1
      type: cloud
      zones:
      - north-1a
      - north-1b
      - north-1c
    settings:
      dependencyWatchdog:
        prober:
          enabled: true
        weeder:
          enabled: true
      excessCapacityReservation:
        configs:
        - resources:
            cpu: "2"
            memory: 6Gi
      loadBalancerServices:
        zonalIngress:
          enabled: true
      persistentVolumeClaimAutoscaler:
        enabled: false
      scheduling:
        visible: true
      topologyAwareRouting:
        enabled: false
      verticalPodAutoscaler:
        enabled: true
  status:
    allocatable:
      shoots: 2k
    capacity:
      shoots: 2k
    clusterIdentity: seed-b-identity
    conditions:
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      lastUpdateTime: "2026-03-01T12:00:00Z"
      message: fine
      reason: Fine
      status: "True"
      type: GardenletReady
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      lastUpdateTime: "2026-03-01T12:00:00Z"
      message: fine
      reason: Fine
      status: "True"
      type: SeedSystemComponentsHealthy
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      lastUpdateTime: "2026-03-01T12:00:00Z"
      message: fine
      reason: Fine
      status: "True"
      type: BackupBucketsReady
    gardener:
      id: "1"
      name: gardenlet
      version: v1.155.2
    lastOperation:
      description: Reconcile
      lastUpdateTime: "2026-03-01T12:00:00Z"
      progress: 100
      state: Succeeded
      type: Reconcile
    observedGeneration: 1
kind: List
metadata:
  resourceVersion: ""
---
apiVersion: v1
items:
- apiVersion: extensions.gardener.cloud/v1alpha1
  kind: Worker
  metadata:
    annotations:
      gardener.cloud/operation: wait-for-state
      gardener.cloud/timestamp: "2026-12-31T12:42:48.574058258Z"
    creationTimestamp: "2026-12-31T12:42:48Z"
    generation: 1
    name: shop
    namespace: shoot--dev--shop
    resourceVersion: "281"
    uid: a9a557c1-4111-4db2-87af-ccb73a5d0fcb
  spec:
    pools:
    - machineImage:
        name: linux
        version: 1.0.0
      machineType: medium
      maxSurge: 1
      maxUnavailable: 0
      maximum: 10
      minimum: 2
      name: batch
      userDataSecretRef:
        key: data
        name: user-data
      zones:
      - north-1a
      - north-1b
    - machineImage:
        name: linux
        version: 1.0.0
      machineType: medium
      maxSurge: 1
      maxUnavailable: 0
      maximum: 10
      minimum: 2
      name: web
      userDataSecretRef:
        key: data
        name: user-data
      zones:
      - north-1a
      - north-1b
    region: north-1
    secretRef:
      name: cloudprovider
      namespace: shoot--dev--shop
    type: cloud
  status:
    state:
      state: H4sIAAAAAAAA/+yazXLbNhDH3wVnQSJAAgR0bS6daaczTdpLJwcQWEqsKYABIDtWhu/eoUS5kiNHVcrxh8KjzeV+AIvf7J/QF7RSellZeAdN7e5XYGNA8y8oLJ2LGBu4xTgsXYMLFfUSb0j30ENTV1oFNKeT/fvvoXvxry9oBVEZFVVnaNUK0PxpZ/hmKWiBJlvD0Ch9yhpNUK0KqLd59dFwhFVTqwh4qcISzZHkNM8zTjnrvX0rLGonSFnrooqVs1u/5qH86c26AG8hQphWbubhtgqVs2iOCGrbCbqprEFz9OtD2WiCVFP9Cb4361OcBtXo2q1N5+WWqLpZKoImKDSgv1rEADXo6PyuxKiXvwxdcfuwUz/VKnSe2wna+9zGOdi3wde7/bdu3Yd/tJC7rM77wiTVRHc7aJ2BD2cLON5N5XWXvVoZnnXBIN45f1PZxXShvAELfrrds1nnHNdOqxobGzBYVdTQpVuqOgDaRX/cKq7uUu+eoAmKrnG1W9xPdah2TqfwWa2aGqbarWYbZ3fGPi4xUYcvHHv92rBLGXyf8VGbLbxbN2iOtov12PKhNu0r3C+zdjaqyoI3T1rv/8TbJVELsBEH0B7i3skpi912ZQUrSZpJUwqeGFE+GaRxrj6bd7gPEVZYu1Xj7A5UKPo1HLZX2247vbK/gzL370E7awKasyTpbKKK67DrjxB/a8BvAbD/xx+NURE+VF1Rdl3Xbdt+fDg13ws3bO+yBX1+xO06tG9HTHFO8mnfQ13/NesIh/14Aol9Ho2vnK/i/fQE19AcpSeg+J1EHIwMjXe3lQH/87uuxbuI89ls1lc/u11hqbI8FargmkuaEZaiEScjTk7j5HJsTJBeew82vj968QReJt9FlI1sSv3SREkwATUSZU8UlUnJBBCuhSJJqtVIlJEoL0CUj533J/qZDqndKJaCy2wIDAnCOcvyTIjzZ5JehXa7sOKBtdvl0YfhKcXU0JRfm3Yr/isaizeFRqZYKmQGiaA6SVP9I2m3Hm74s/CSPT/ijietDNNEXPekdUCGs5NWwXkileBEpEyywrArm7RGnLyNSesy7bYnysbehpuXJkqKBStHouyJIhKSsSIrmEpTURQyH4kyEuW1aLc7KIa6ddu5wrxZ1H4IBBEuJMsZ5dk3zmOf/zWotovqHVizXRr7f1J03yq0AHptem3gT1l38BU2nxWG3VaRlKjUGKpSkfFCkHMo/FbOb0SpHcIM2783MX9upB3PVDmW6bXOVI9pcHai0qU00pgkLQsok1SWVzZRjQgZAiGvQJ0dUeTzJ5OXL0sRjgthRor0d2o6kVkJghspdZLokSIjRV6LIhvmLm3nCsuw2gzyUUhmWU5InvH03Dm8jnu0i+od+heQF8Yegp4UmxJIcW2KbOAPVK8BhEoUJuGyTHlKDOP0R1FkPcyw/RSGmaUuOWbHsxRJcEHYNQ9TBzg4O0xxylmqM5HKnBjC2PiRe2TI65Vke4z4EKN8WYxInBR0pMiOIpQmpZSMCiMoY8lIkZEizy7J2vafAAAA///GG0Q6tTYAAA==
kind: List
metadata:
  resourceVersion: ""
