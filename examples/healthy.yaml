apiVersion: v1
items:
- apiVersion: core.gardener.cloud/v1beta1
  kind: Shoot
  metadata:
    annotations:
      gardener.cloud/created-by: admin
      shoot.gardener.cloud/tasks: deployInfrastructure,deployDNSRecordInternal,deployDNSRecordExternal,deployDNSRecordIngress
    creationTimestamp: "2026-12-25T10:54:53Z"
    generation: 1
    labels:
      name.seed.gardener.cloud/seed-a: "true"
      networking.extensions.gardener.cloud/calico: "true"
      operatingsystemconfig.extensions.gardener.cloud/linux: "true"
      provider.extensions.gardener.cloud/cloud: "true"
    name: shop
    namespace: garden-dev
    resourceVersion: "232"
    uid: 96945ff0-430d-40e4-a4c9-3201b76bed68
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
        begin: 190000+0000
        end: 200000+0000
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
      lastUpdateTime: "2026-12-25T10:54:53Z"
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
      gardener.cloud/timestamp: "2026-12-25T09:54:53Z"
    creationTimestamp: "2026-12-25T10:54:53Z"
    generation: 1
    name: shop
    namespace: garden-dev
    resourceVersion: "233"
    uid: 0d15c505-825d-4cba-9a64-cb7aa7ad5b18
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
    creationTimestamp: "2026-12-25T10:54:53Z"
    generation: 1
    labels:
      dnsrecord.extensions.gardener.cloud/cloud: "true"
      name.seed.gardener.cloud/seed-a: "true"
      provider.extensions.gardener.cloud/cloud: "true"
      seed.gardener.cloud/provider: cloud
      seed.gardener.cloud/region: north-1
    name: seed-a
    resourceVersion: "228"
    uid: ff923c35-fd2a-444c-90eb-997f054e8447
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
    creationTimestamp: "2026-12-25T10:54:53Z"
    generation: 1
    labels:
      dnsrecord.extensions.gardener.cloud/cloud: "true"
      name.seed.gardener.cloud/seed-b: "true"
      provider.extensions.gardener.cloud/cloud: "true"
      seed.gardener.cloud/provider: cloud
      seed.gardener.cloud/region: north-1
    name: seed-b
    resourceVersion: "230"
    uid: 0a0eb45d-1778-4dcb-b326-153e45db4652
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
    creationTimestamp: "2026-12-25T10:54:53Z"
    generation: 1
    name: shop
    namespace: shoot--dev--shop
    resourceVersion: "282"
    uid: 912c2761-a4d0-4cc1-8454-a54c228eea0d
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
      lastUpdateTime: "2026-12-25T10:54:53Z"
      progress: 100
      state: Succeeded
      type: Reconcile
    machineDeployments:
    - maximum: 10
      minimum: 1
      name: shoot--dev--shop-batch-z1
    - maximum: 10
      minimum: 1
      name: shoot--dev--shop-batch-z2
    - maximum: 10
      minimum: 1
      name: shoot--dev--shop-web-z1
    - maximum: 10
      minimum: 1
      name: shoot--dev--shop-web-z2
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineDeployment
  metadata:
    creationTimestamp: "2026-12-25T10:54:53Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: batch
    name: shoot--dev--shop-batch-z1
    namespace: shoot--dev--shop
    resourceVersion: "280"
    uid: 3a8458f9-a23e-4bf1-81b5-8fe1e98cba46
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
    creationTimestamp: "2026-12-25T10:54:53Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: batch
    name: shoot--dev--shop-batch-z2
    namespace: shoot--dev--shop
    resourceVersion: "281"
    uid: 83acf2b9-dc89-4835-b13a-b04bbc020aac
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
    creationTimestamp: "2026-12-25T10:54:53Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: web
    name: shoot--dev--shop-web-z1
    namespace: shoot--dev--shop
    resourceVersion: "275"
    uid: e14982b6-e7a3-41cd-a99d-046fd58c6583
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
    creationTimestamp: "2026-12-25T10:54:53Z"
    finalizers:
    - machine.sapcloud.io/machine-controller-manager
    generation: 1
    labels:
      worker.gardener.cloud/pool: web
    name: shoot--dev--shop-web-z2
    namespace: shoot--dev--shop
    resourceVersion: "277"
    uid: 0eaaa166-7dcd-4456-bbe3-d75014dcbc44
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
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "271"
    uid: 14f2a9d2-0097-49d4-9f6c-5fc14908911a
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
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "270"
    uid: 6c94dcb3-e926-4800-af17-6cb2c6627fad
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
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "272"
    uid: c86c6f6c-6082-40e0-8615-a48665754e31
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
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "273"
    uid: 3df2fd08-0ec5-4135-87ad-2ff12cb7ea4a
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
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "285"
    uid: 665ba8e3-b7a4-46bc-bdfa-d09660bb3ad9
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "284"
    uid: 58befb6c-5b61-430b-912d-bad07184cb25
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "286"
    uid: 728e88eb-15b8-45c4-b607-bdd13208794c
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "299"
    uid: c73f60bf-74f2-4cfc-8e0c-22dc77befcca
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "296"
    uid: a3543fa5-b7a4-40d5-8bf6-ad1a27fb0e25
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "292"
    uid: 31b40e4f-1f79-4ef1-8565-f78287cc728e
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "295"
    uid: 84ca45e1-fb11-4fe8-859e-1d4b083b122f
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "301"
    uid: fb208cd2-468e-4015-95b1-8e318c607eda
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "298"
    uid: 8919aad0-25f1-4fc7-95b1-8ca28df58786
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "303"
    uid: 8e15c261-93ac-4b91-8d42-a59b6f68f1d1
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "300"
    uid: 88f804ee-b6c7-4239-9cc2-3a55866c3ce9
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata:
    annotations:
      machinepriority.machine.sapcloud.io: "3"
    creationTimestamp: "2026-12-25T10:54:53Z"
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
    resourceVersion: "302"
    uid: b2b2c275-b52a-451f-9375-e24e88bf9c3d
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
      lastUpdateTime: "2026-12-23T10:54:53Z"
      phase: Running
    lastOperation:
      lastUpdateTime: "2026-12-23T10:54:53Z"
      state: Successful
      type: Create
kind: List
metadata:
  resourceVersion: ""
