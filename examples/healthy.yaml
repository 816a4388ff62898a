apiVersion: v1
items:
- apiVersion: core.gardener.cloud/v1beta1
  kind: Shoot
  metadata:
    annotations:
      gardener.cloud/created-by: admin
      shoot.gardener.cloud/tasks: deployInfrastructure,deployDNSRecordInternal,deployDNSRecordExternal,deployDNSRecordIngress
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 1
    labels:
      name.seed.gardener.cloud/seed-a: "true"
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
          f:seedName: {}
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
          f:seedName: {}
          f:technicalID: {}
      manager: demo
      operation: Update
      subresource: status
      time: "2026-12-31T12:42:45Z"
    name: shop
    namespace: garden-dev
    resourceVersion: "230"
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
    seedName: seed-a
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
      description: Reconcile
      lastUpdateTime: "2026-12-31T12:42:45Z"
      progress: 100
      state: Succeeded
      type: Reconcile
    observedGeneration: 1
    seedName: seed-a
    technicalID: shoot--dev--shop
    uid: ""
- apiVersion: core.gardener.cloud/v1beta1
  kind: ShootState
  metadata:
    annotations:
      gardener.cloud/timestamp: "2026-12-31T11:42:45Z"
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 1
    managedFields:
    - apiVersion: core.gardener.cloud/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:gardener.cloud/timestamp: {}
        f:spec:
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
      time: "2026-12-31T12:42:45Z"
    name: shop
    namespace: garden-dev
    resourceVersion: "231"
    uid: 11886e74-101a-4102-9c98-b9ef9637795d
  spec:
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
    creationTimestamp: "2026-12-31T12:42:45Z"
    generation: 1
    name: shop
    namespace: shoot--dev--shop
    resourceVersion: "295"
    uid: 507dfd43-4426-4796-96e0-a14e75b7ca83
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
    lastOperation:
      description: Reconcile
      lastUpdateTime: "2026-12-31T12:42:45Z"
      progress: 100
      state: Succeeded
      type: Reconcile
    machineDeployments:
    - maximum: 5
      minimum: 1
      name: shoot--dev--shop-batch-z1
    - maximum: 5
      minimum: 1
      name: shoot--dev--shop-batch-z2
    - maximum: 5
      minimum: 1
      name: shoot--dev--shop-web-z1
    - maximum: 5
      minimum: 1
      name: shoot--dev--shop-web-z2
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineDeployment
  metadata:
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: batch
    name: shoot--dev--shop-batch-z1
    namespace: shoot--dev--shop
    resourceVersion: "283"
    uid: 583caa00-1bc7-4da5-b07c-8103c8486c7d
  spec:
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        name: shoot--dev--shop-batch-z1
    strategy:
      type: RollingUpdate
    template:
      metadata:
        labels:
          name: shoot--dev--shop-batch-z1
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-batch-z1-13c1c
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1a
              topology.kubernetes.io/zone: north-1a
              worker.garden.sapcloud.io/group: batch
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-4b5f1349df860d8f
              worker.gardener.cloud/pool: batch
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineDeployment
  metadata:
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: batch
    name: shoot--dev--shop-batch-z2
    namespace: shoot--dev--shop
    resourceVersion: "284"
    uid: ab18e39c-9067-4509-9dfe-58dbef33463f
  spec:
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        name: shoot--dev--shop-batch-z2
    strategy:
      type: RollingUpdate
    template:
      metadata:
        labels:
          name: shoot--dev--shop-batch-z2
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-batch-z2-2d236
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1b
              topology.kubernetes.io/zone: north-1b
              worker.garden.sapcloud.io/group: batch
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-5a53894e082c033c
              worker.gardener.cloud/pool: batch
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineDeployment
  metadata:
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: web
    name: shoot--dev--shop-web-z1
    namespace: shoot--dev--shop
    resourceVersion: "286"
    uid: 34a96f79-d56f-498d-b1b1-3eca568883cc
  spec:
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        name: shoot--dev--shop-web-z1
    strategy:
      type: RollingUpdate
    template:
      metadata:
        labels:
          name: shoot--dev--shop-web-z1
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-web-z1-62be2
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1a
              topology.kubernetes.io/zone: north-1a
              worker.garden.sapcloud.io/group: web
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-131a3dd2a3846b81
              worker.gardener.cloud/pool: web
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineDeployment
  metadata:
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: web
    name: shoot--dev--shop-web-z2
    namespace: shoot--dev--shop
    resourceVersion: "285"
    uid: f93970e4-719a-41a9-97df-8ac78ffa9425
  spec:
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        name: shoot--dev--shop-web-z2
    strategy:
      type: RollingUpdate
    template:
      metadata:
        labels:
          name: shoot--dev--shop-web-z2
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-web-z2-dfe1b
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1b
              topology.kubernetes.io/zone: north-1b
              worker.garden.sapcloud.io/group: web
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-a8bd069f3631d562
              worker.gardener.cloud/pool: web
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineSet
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      machine-template-hash: "9627746265"
      name: shoot--dev--shop-batch-z1
    name: shoot--dev--shop-batch-z1-kh82b
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineDeployment
      name: shoot--dev--shop-batch-z1
      uid: shoot--dev--shop-batch-z1
    resourceVersion: "288"
    uid: 5a792d48-709d-4c47-9e39-01d1e91eb5a4
  spec:
    machineClass: {}
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        machine-template-hash: "9627746265"
        name: shoot--dev--shop-batch-z1
    template:
      metadata:
        labels:
          machine-template-hash: "9627746265"
          name: shoot--dev--shop-batch-z1
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-batch-z1-13c1c
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1a
              topology.kubernetes.io/zone: north-1a
              worker.garden.sapcloud.io/group: batch
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-4b5f1349df860d8f
              worker.gardener.cloud/pool: batch
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineSet
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      machine-template-hash: "8166547488"
      name: shoot--dev--shop-batch-z2
    name: shoot--dev--shop-batch-z2-98694
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineDeployment
      name: shoot--dev--shop-batch-z2
      uid: shoot--dev--shop-batch-z2
    resourceVersion: "281"
    uid: feb87897-0516-473c-8964-fc776b4603b9
  spec:
    machineClass: {}
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        machine-template-hash: "8166547488"
        name: shoot--dev--shop-batch-z2
    template:
      metadata:
        labels:
          machine-template-hash: "8166547488"
          name: shoot--dev--shop-batch-z2
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-batch-z2-2d236
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1b
              topology.kubernetes.io/zone: north-1b
              worker.garden.sapcloud.io/group: batch
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-5a53894e082c033c
              worker.gardener.cloud/pool: batch
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineSet
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      machine-template-hash: "1689575264"
      name: shoot--dev--shop-web-z1
    name: shoot--dev--shop-web-z1-6pglr
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineDeployment
      name: shoot--dev--shop-web-z1
      uid: shoot--dev--shop-web-z1
    resourceVersion: "280"
    uid: 2e0f392c-e091-4fb5-ad87-6f258c15b173
  spec:
    machineClass: {}
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        machine-template-hash: "1689575264"
        name: shoot--dev--shop-web-z1
    template:
      metadata:
        labels:
          machine-template-hash: "1689575264"
          name: shoot--dev--shop-web-z1
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-web-z1-62be2
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1a
              topology.kubernetes.io/zone: north-1a
              worker.garden.sapcloud.io/group: web
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-131a3dd2a3846b81
              worker.gardener.cloud/pool: web
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineSet
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      machine-template-hash: "9447117463"
      name: shoot--dev--shop-web-z2
    name: shoot--dev--shop-web-z2-9smzk
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineDeployment
      name: shoot--dev--shop-web-z2
      uid: shoot--dev--shop-web-z2
    resourceVersion: "282"
    uid: cdf3c115-673d-4e46-bc75-fc88aba1d8ed
  spec:
    machineClass: {}
    minReadySeconds: 500
    replicas: 3
    selector:
      matchLabels:
        machine-template-hash: "9447117463"
        name: shoot--dev--shop-web-z2
    template:
      metadata:
        labels:
          machine-template-hash: "9447117463"
          name: shoot--dev--shop-web-z2
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-web-z2-dfe1b
        nodeTemplate:
          metadata:
            labels:
              kubernetes.io/arch: amd64
              networking.gardener.cloud/node-local-dns-enabled: "false"
              node.kubernetes.io/role: node
              topology.csi.cloud.example.com/zone: north-1b
              topology.kubernetes.io/zone: north-1b
              worker.garden.sapcloud.io/group: web
              worker.gardener.cloud/cri-name: containerd
              worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-a8bd069f3631d562
              worker.gardener.cloud/pool: web
              worker.gardener.cloud/system-components: "true"
          spec: {}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-batch-z1-kh82b-
    generation: 1
    labels:
      machine-template-hash: "9627746265"
      name: shoot--dev--shop-batch-z1
      node: node-1-b9e.north-1.compute.example.com
    name: shoot--dev--shop-batch-z1-kh82b-fm8s9
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-batch-z1-kh82b
      uid: shoot--dev--shop-batch-z1-kh82b
    resourceVersion: "301"
    uid: abffa924-f2cd-4b87-aef9-7b2e12579a0f
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-batch-z1-13c1c
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1a
          topology.kubernetes.io/zone: north-1a
          worker.garden.sapcloud.io/group: batch
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-4b5f1349df860d8f
          worker.gardener.cloud/pool: batch
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-d6c0a2490c65f62ab
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-batch-z1-kh82b-
    generation: 1
    labels:
      machine-template-hash: "9627746265"
      name: shoot--dev--shop-batch-z1
      node: node-2-717.north-1.compute.example.com
    name: shoot--dev--shop-batch-z1-kh82b-nw4g2
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-batch-z1-kh82b
      uid: shoot--dev--shop-batch-z1-kh82b
    resourceVersion: "296"
    uid: 7cec6c7d-d468-4ca7-9566-2ff4de1101d0
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-batch-z1-13c1c
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1a
          topology.kubernetes.io/zone: north-1a
          worker.garden.sapcloud.io/group: batch
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-4b5f1349df860d8f
          worker.gardener.cloud/pool: batch
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-9a4738ab6c6924153
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-batch-z1-kh82b-
    generation: 1
    labels:
      machine-template-hash: "9627746265"
      name: shoot--dev--shop-batch-z1
      node: node-0-1ea.north-1.compute.example.com
    name: shoot--dev--shop-batch-z1-kh82b-z9pfc
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-batch-z1-kh82b
      uid: shoot--dev--shop-batch-z1-kh82b
    resourceVersion: "297"
    uid: 1fc99bd5-5f16-4efe-9014-8854e0e08cc0
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-batch-z1-13c1c
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1a
          topology.kubernetes.io/zone: north-1a
          worker.garden.sapcloud.io/group: batch
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-4b5f1349df860d8f
          worker.gardener.cloud/pool: batch
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-a49958e16c8a103ca
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-batch-z2-98694-
    generation: 1
    labels:
      machine-template-hash: "8166547488"
      name: shoot--dev--shop-batch-z2
      node: node-5-7b3.north-1.compute.example.com
    name: shoot--dev--shop-batch-z2-98694-slbzn
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-batch-z2-98694
      uid: shoot--dev--shop-batch-z2-98694
    resourceVersion: "302"
    uid: 189b12bc-b6b3-42f3-b7d8-45e23c85b8dc
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-batch-z2-2d236
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1b
          topology.kubernetes.io/zone: north-1b
          worker.garden.sapcloud.io/group: batch
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-5a53894e082c033c
          worker.gardener.cloud/pool: batch
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-8591d0aa14912c598
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-batch-z2-98694-
    generation: 1
    labels:
      machine-template-hash: "8166547488"
      name: shoot--dev--shop-batch-z2
      node: node-4-208.north-1.compute.example.com
    name: shoot--dev--shop-batch-z2-98694-x8r95
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-batch-z2-98694
      uid: shoot--dev--shop-batch-z2-98694
    resourceVersion: "299"
    uid: 9bfdfeb9-2aed-4bf9-bb87-a807695557f8
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-batch-z2-2d236
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1b
          topology.kubernetes.io/zone: north-1b
          worker.garden.sapcloud.io/group: batch
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-5a53894e082c033c
          worker.gardener.cloud/pool: batch
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-b6609a86183595bd5
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-batch-z2-98694-
    generation: 1
    labels:
      machine-template-hash: "8166547488"
      name: shoot--dev--shop-batch-z2
      node: node-3-85f.north-1.compute.example.com
    name: shoot--dev--shop-batch-z2-98694-znvsk
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-batch-z2-98694
      uid: shoot--dev--shop-batch-z2-98694
    resourceVersion: "303"
    uid: b80fa38f-dff1-4bc3-a5c9-dbe1a2def5a4
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-batch-z2-2d236
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1b
          topology.kubernetes.io/zone: north-1b
          worker.garden.sapcloud.io/group: batch
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-batch-5a53894e082c033c
          worker.gardener.cloud/pool: batch
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-80145b4b5a338bb97
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-web-z1-6pglr-
    generation: 1
    labels:
      machine-template-hash: "1689575264"
      name: shoot--dev--shop-web-z1
      node: node-8-005.north-1.compute.example.com
    name: shoot--dev--shop-web-z1-6pglr-h64qk
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-web-z1-6pglr
      uid: shoot--dev--shop-web-z1-6pglr
    resourceVersion: "309"
    uid: afee4643-a536-4790-8efe-eb240a2ba867
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-web-z1-62be2
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1a
          topology.kubernetes.io/zone: north-1a
          worker.garden.sapcloud.io/group: web
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-131a3dd2a3846b81
          worker.gardener.cloud/pool: web
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-47e4cf674548432ed
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-web-z1-6pglr-
    generation: 1
    labels:
      machine-template-hash: "1689575264"
      name: shoot--dev--shop-web-z1
      node: node-7-93f.north-1.compute.example.com
    name: shoot--dev--shop-web-z1-6pglr-njzt7
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-web-z1-6pglr
      uid: shoot--dev--shop-web-z1-6pglr
    resourceVersion: "307"
    uid: 1b790f25-2f43-4b26-b1b3-09ea255839c3
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-web-z1-62be2
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1a
          topology.kubernetes.io/zone: north-1a
          worker.garden.sapcloud.io/group: web
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-131a3dd2a3846b81
          worker.gardener.cloud/pool: web
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-cf9d9dd03fbef039f
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-web-z1-6pglr-
    generation: 1
    labels:
      machine-template-hash: "1689575264"
      name: shoot--dev--shop-web-z1
      node: node-6-b8d.north-1.compute.example.com
    name: shoot--dev--shop-web-z1-6pglr-xqd7f
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-web-z1-6pglr
      uid: shoot--dev--shop-web-z1-6pglr
    resourceVersion: "310"
    uid: 505bac1c-1bac-425f-9360-827c8c89327d
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-web-z1-62be2
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1a
          topology.kubernetes.io/zone: north-1a
          worker.garden.sapcloud.io/group: web
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-131a3dd2a3846b81
          worker.gardener.cloud/pool: web
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-ac094fe86d99c00cf
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-web-z2-9smzk-
    generation: 1
    labels:
      machine-template-hash: "9447117463"
      name: shoot--dev--shop-web-z2
      node: node-11-515.north-1.compute.example.com
    name: shoot--dev--shop-web-z2-9smzk-bh7p2
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-web-z2-9smzk
      uid: shoot--dev--shop-web-z2-9smzk
    resourceVersion: "312"
    uid: ec832990-ec5f-4149-8f77-ccf43f925868
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-web-z2-dfe1b
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1b
          topology.kubernetes.io/zone: north-1b
          worker.garden.sapcloud.io/group: web
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-a8bd069f3631d562
          worker.gardener.cloud/pool: web
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-d1c2598e32ce3f49b
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-web-z2-9smzk-
    generation: 1
    labels:
      machine-template-hash: "9447117463"
      name: shoot--dev--shop-web-z2
      node: node-10-b15.north-1.compute.example.com
    name: shoot--dev--shop-web-z2-9smzk-nqs7f
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-web-z2-9smzk
      uid: shoot--dev--shop-web-z2-9smzk
    resourceVersion: "311"
    uid: 4cd8db45-8833-493a-af5a-092f51ed439d
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-web-z2-dfe1b
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1b
          topology.kubernetes.io/zone: north-1b
          worker.garden.sapcloud.io/group: web
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-a8bd069f3631d562
          worker.gardener.cloud/pool: web
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-62653c483971d1557
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-31T12:42:45Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generateName: shoot--dev--shop-web-z2-9smzk-
    generation: 1
    labels:
      machine-template-hash: "9447117463"
      name: shoot--dev--shop-web-z2
      node: node-9-0b2.north-1.compute.example.com
    name: shoot--dev--shop-web-z2-9smzk-rstt9
    namespace: shoot--dev--shop
    ownerReferences:
    - apiVersion: machine.sapcloud.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: shoot--dev--shop-web-z2-9smzk
      uid: shoot--dev--shop-web-z2-9smzk
    resourceVersion: "313"
    uid: c8784ec3-1504-4c46-a401-68592c9d6341
  spec:
    class:
      kind: MachineClass
      name: shoot--dev--shop-web-z2-dfe1b
    nodeTemplate:
      metadata:
        labels:
          kubernetes.io/arch: amd64
          networking.gardener.cloud/node-local-dns-enabled: "false"
          node.kubernetes.io/role: node
          topology.csi.cloud.example.com/zone: north-1b
          topology.kubernetes.io/zone: north-1b
          worker.garden.sapcloud.io/group: web
          worker.gardener.cloud/cri-name: containerd
          worker.gardener.cloud/gardener-node-agent-secret-name: gardener-node-agent-web-a8bd069f3631d562
          worker.gardener.cloud/pool: web
          worker.gardener.cloud/system-components: "true"
      spec: {}
    providerID: cloud:///north-1/vm-220f99528d8255057
  status:
    currentStatus:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-29T12:42:45Z"
      state: Successful
      type: Create
kind: List
metadata:
  resourceVersion: ""
