apiVersion: machinestate.gardener.cloud/v1
kind: MachineStateDump
seeds:
- metadata:
    generation: 1
    labels:
      redacted-2: redacted-3
    name: seed-a
  spec:
    backup: {}
    provider:
      type: cloud
      zones:
      - north-1a
      - north-1b
      - north-1c
    settings:
      scheduling:
        visible: true
  status:
    allocatable:
      shoots: 2k
    conditions:
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      status: "True"
      type: GardenletReady
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      status: "True"
      type: SeedSystemComponentsHealthy
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      status: "True"
      type: BackupBucketsReady
    gardener:
      version: v1.155.2
    observedGeneration: 1
- metadata:
    generation: 1
    labels:
      redacted-2: redacted-3
    name: seed-b
  spec:
    backup: {}
    provider:
      type: cloud
      zones:
      - north-1a
      - north-1b
      - north-1c
    settings:
      scheduling:
        visible: true
  status:
    allocatable:
      shoots: 2k
    conditions:
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      status: "True"
      type: GardenletReady
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      status: "True"
      type: SeedSystemComponentsHealthy
    - lastTransitionTime: "2026-03-01T12:00:00Z"
      status: "True"
      type: BackupBucketsReady
    gardener:
      version: v1.155.2
    observedGeneration: 1
shoots:
- absent:
  - bastions
  - managedseed
  - safety-copy
  controlPlaneNamespace: shoot--dev--shop
  controller:
    replicas: 0
  live:
    bytes:
      compressed: 80
      plain: 25
  name: shop
  namespace: garden-dev
  nodes:
    all: true
    items:
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-batch-z1-kh82b-z9pfc
      name: node-0-1ea.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-a49958e16c8a103ca
      zone: north-1a
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-batch-z1-kh82b-fm8s9
      name: node-1-b9e.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-d6c0a2490c65f62ab
      zone: north-1a
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-web-z2-9smzk-nqs7f
      name: node-10-b15.north-1.compute.example.com
      pool: web
      providerID: cloud:///north-1/vm-62653c483971d1557
      zone: north-1b
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-web-z2-9smzk-bh7p2
      name: node-11-515.north-1.compute.example.com
      pool: web
      providerID: cloud:///north-1/vm-d1c2598e32ce3f49b
      zone: north-1b
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-batch-z1-kh82b-nw4g2
      name: node-2-717.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-9a4738ab6c6924153
      zone: north-1a
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-batch-z2-98694-znvsk
      name: node-3-85f.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-80145b4b5a338bb97
      zone: north-1b
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-batch-z2-98694-x8r95
      name: node-4-208.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-b6609a86183595bd5
      zone: north-1b
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-batch-z2-98694-slbzn
      name: node-5-7b3.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-8591d0aa14912c598
      zone: north-1b
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-web-z1-6pglr-xqd7f
      name: node-6-b8d.north-1.compute.example.com
      pool: web
      providerID: cloud:///north-1/vm-ac094fe86d99c00cf
      zone: north-1a
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-web-z1-6pglr-njzt7
      name: node-7-93f.north-1.compute.example.com
      pool: web
      providerID: cloud:///north-1/vm-cf9d9dd03fbef039f
      zone: north-1a
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-web-z1-6pglr-h64qk
      name: node-8-005.north-1.compute.example.com
      pool: web
      providerID: cloud:///north-1/vm-47e4cf674548432ed
      zone: north-1a
    - hadMachine: true
      joinedAt: "2027-01-02T12:01:59Z"
      machine: shoot--dev--shop-web-z2-9smzk-rstt9
      name: node-9-0b2.north-1.compute.example.com
      pool: web
      providerID: cloud:///north-1/vm-220f99528d8255057
      zone: north-1b
  otherSeeds:
  - configured: true
    controllerRuns: false
    name: seed-a
  persisted:
  - bytes: 163
    kind: secret
    name: redacted-4
    tracking: 120
  - bytes: 1613
    kind: Worker
    name: redacted-5
  seed: seed-b
  seedProviders:
  - cloud
  shoot:
    metadata:
      creationTimestamp: "2027-01-02T12:01:56Z"
      generation: 3
      managedFields:
      - subresource: binding
        time: "2027-01-02T12:02:00Z"
      name: shop
      namespace: garden-dev
      uid: 8c292152-e178-47f5-a0fb-d36986d60777
    spec:
      credentialsBindingName: redacted-1
      kubernetes:
        kubeProxy:
          enabled: true
          mode: IPTables
        kubelet:
          kubeReserved:
            cpu: 80m
            memory: 1Gi
            pid: 20k
        version: 1.34.1
      maintenance:
        timeWindow:
          begin: 000156+0000
          end: 010156+0000
      provider:
        type: cloud
        workers:
        - cri:
            name: containerd
          machine:
            image:
              name: linux
              version: 1.0.0
            type: medium
          maximum: 10
          minimum: 2
          name: batch
          updateStrategy: AutoRollingUpdate
          zones:
          - north-1a
          - north-1b
        - cri:
            name: containerd
          machine:
            image:
              name: linux
              version: 1.0.0
            type: medium
          maximum: 10
          minimum: 2
          name: web
          updateStrategy: AutoRollingUpdate
          zones:
          - north-1a
          - north-1b
      purpose: evaluation
      region: north-1
      seedName: seed-b
      seedSelector:
        matchLabels:
          redacted-2: redacted-3
    status:
      clusterIdentity: shoot--dev--shop-identity
      gardener:
        version: v1.155.2
      hibernated: false
      lastOperation:
        description: (redacted)
        lastUpdateTime: "2027-01-02T12:02:00Z"
        progress: 0
        state: Processing
        type: Restore
      observedGeneration: 3
      retryCycleStartTime: "2027-01-02T12:02:00Z"
      seedName: seed-b
      technicalID: shoot--dev--shop
  shootState:
    authors:
      gardenletAt: "2027-01-02T12:02:00Z"
      shown: true
    extensionEntries: 1
    gardenerEntries: 2
    machineState:
      index: 1
      state:
        bytes:
          plain: 18406
          stored: 1728
        entries:
          shoot--dev--shop-batch-z1:
            machineSets:
            - metadata:
                annotations:
                  deployment.kubernetes.io/revision: "1"
                labels:
                  machine-template-hash: "9627746265"
                  name: shoot--dev--shop-batch-z1
                name: shoot--dev--shop-batch-z1-kh82b
              spec:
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
                          redacted: redacted-6
                          topology.kubernetes.io/zone: north-1a
                          worker.gardener.cloud/pool: batch
            machines:
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "9627746265"
                  name: shoot--dev--shop-batch-z1
                  node: node-1-b9e.north-1.compute.example.com
                name: shoot--dev--shop-batch-z1-kh82b-fm8s9
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-batch-z1-13c1c
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-6
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-d6c0a2490c65f62ab
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "9627746265"
                  name: shoot--dev--shop-batch-z1
                  node: node-2-717.north-1.compute.example.com
                name: shoot--dev--shop-batch-z1-kh82b-nw4g2
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-batch-z1-13c1c
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-6
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-9a4738ab6c6924153
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "9627746265"
                  name: shoot--dev--shop-batch-z1
                  node: node-0-1ea.north-1.compute.example.com
                name: shoot--dev--shop-batch-z1-kh82b-z9pfc
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-batch-z1-13c1c
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-6
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-a49958e16c8a103ca
            replicas: 3
          shoot--dev--shop-batch-z2:
            machineSets:
            - metadata:
                annotations:
                  deployment.kubernetes.io/revision: "1"
                labels:
                  machine-template-hash: "8166547488"
                  name: shoot--dev--shop-batch-z2
                name: shoot--dev--shop-batch-z2-98694
              spec:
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
                          redacted: redacted-7
                          topology.kubernetes.io/zone: north-1b
                          worker.gardener.cloud/pool: batch
            machines:
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "8166547488"
                  name: shoot--dev--shop-batch-z2
                  node: node-5-7b3.north-1.compute.example.com
                name: shoot--dev--shop-batch-z2-98694-slbzn
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-batch-z2-2d236
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-7
                      topology.kubernetes.io/zone: north-1b
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-8591d0aa14912c598
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "8166547488"
                  name: shoot--dev--shop-batch-z2
                  node: node-4-208.north-1.compute.example.com
                name: shoot--dev--shop-batch-z2-98694-x8r95
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-batch-z2-2d236
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-7
                      topology.kubernetes.io/zone: north-1b
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-b6609a86183595bd5
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "8166547488"
                  name: shoot--dev--shop-batch-z2
                  node: node-3-85f.north-1.compute.example.com
                name: shoot--dev--shop-batch-z2-98694-znvsk
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-batch-z2-2d236
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-7
                      topology.kubernetes.io/zone: north-1b
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-80145b4b5a338bb97
            replicas: 3
          shoot--dev--shop-web-z1:
            machineSets:
            - metadata:
                annotations:
                  deployment.kubernetes.io/revision: "1"
                labels:
                  machine-template-hash: "1689575264"
                  name: shoot--dev--shop-web-z1
                name: shoot--dev--shop-web-z1-6pglr
              spec:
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
                          redacted: redacted-8
                          topology.kubernetes.io/zone: north-1a
                          worker.gardener.cloud/pool: web
            machines:
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "1689575264"
                  name: shoot--dev--shop-web-z1
                  node: node-8-005.north-1.compute.example.com
                name: shoot--dev--shop-web-z1-6pglr-h64qk
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-web-z1-62be2
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-8
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: web
                providerID: cloud:///north-1/vm-47e4cf674548432ed
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "1689575264"
                  name: shoot--dev--shop-web-z1
                  node: node-7-93f.north-1.compute.example.com
                name: shoot--dev--shop-web-z1-6pglr-njzt7
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-web-z1-62be2
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-8
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: web
                providerID: cloud:///north-1/vm-cf9d9dd03fbef039f
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "1689575264"
                  name: shoot--dev--shop-web-z1
                  node: node-6-b8d.north-1.compute.example.com
                name: shoot--dev--shop-web-z1-6pglr-xqd7f
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-web-z1-62be2
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-8
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: web
                providerID: cloud:///north-1/vm-ac094fe86d99c00cf
            replicas: 3
          shoot--dev--shop-web-z2:
            machineSets:
            - metadata:
                annotations:
                  deployment.kubernetes.io/revision: "1"
                labels:
                  machine-template-hash: "9447117463"
                  name: shoot--dev--shop-web-z2
                name: shoot--dev--shop-web-z2-9smzk
              spec:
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
                          redacted: redacted-9
                          topology.kubernetes.io/zone: north-1b
                          worker.gardener.cloud/pool: web
            machines:
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "9447117463"
                  name: shoot--dev--shop-web-z2
                  node: node-11-515.north-1.compute.example.com
                name: shoot--dev--shop-web-z2-9smzk-bh7p2
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-web-z2-dfe1b
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-9
                      topology.kubernetes.io/zone: north-1b
                      worker.gardener.cloud/pool: web
                providerID: cloud:///north-1/vm-d1c2598e32ce3f49b
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "9447117463"
                  name: shoot--dev--shop-web-z2
                  node: node-10-b15.north-1.compute.example.com
                name: shoot--dev--shop-web-z2-9smzk-nqs7f
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-web-z2-dfe1b
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-9
                      topology.kubernetes.io/zone: north-1b
                      worker.gardener.cloud/pool: web
                providerID: cloud:///north-1/vm-62653c483971d1557
            - metadata:
                annotations:
                  machinepriority.machine.sapcloud.io: "3"
                labels:
                  machine-template-hash: "9447117463"
                  name: shoot--dev--shop-web-z2
                  node: node-9-0b2.north-1.compute.example.com
                name: shoot--dev--shop-web-z2-9smzk-rstt9
              spec:
                class:
                  kind: MachineClass
                  name: shoot--dev--shop-web-z2-dfe1b
                nodeTemplate:
                  metadata:
                    labels:
                      redacted: redacted-9
                      topology.kubernetes.io/zone: north-1b
                      worker.gardener.cloud/pool: web
                providerID: cloud:///north-1/vm-220f99528d8255057
            replicas: 3
        format: compressed
    marks:
      timestamp: "2027-01-02T12:02:00Z"
    sizes:
    - bytes: 727
      kind: metadata
    - bytes: 163
      kind: secret
      name: redacted-4
    - bytes: 1784
      kind: machine-state
    - bytes: 1613
      kind: Worker
      name: redacted-5
    specWritten: "2027-01-02T12:02:00Z"
    workerEntry:
      index: 0
      state:
        bytes:
          plain: 14005
          stored: 1572
        format: compressed
        sameAs: worker
  worker:
    bytes: 1562
    marks:
      operation: wait-for-state
      timestamp: "2027-01-02T12:02:00.569914959Z"
    name: shop
    pools:
    - machineImage:
        name: linux
        version: 1.0.0
      machineType: medium
      maximum: 10
      name: batch
      zones:
      - north-1a
      - north-1b
    - machineImage:
        name: linux
        version: 1.0.0
      machineType: medium
      maximum: 10
      name: web
      zones:
      - north-1a
      - north-1b
    state:
      bytes:
        plain: 14005
        stored: 1572
      entries:
        shoot--dev--shop-batch-z1:
          machineSets:
          - metadata:
              annotations:
                deployment.kubernetes.io/revision: "1"
              labels:
                machine-template-hash: "9627746265"
                name: shoot--dev--shop-batch-z1
              name: shoot--dev--shop-batch-z1-kh82b
            spec:
              minReadySeconds: 500
              replicas: 2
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
                        redacted: redacted-6
                        topology.kubernetes.io/zone: north-1a
                        worker.gardener.cloud/pool: batch
          machines:
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "9627746265"
                name: shoot--dev--shop-batch-z1
                node: node-2-717.north-1.compute.example.com
              name: shoot--dev--shop-batch-z1-kh82b-nw4g2
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-batch-z1-13c1c
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-6
                    topology.kubernetes.io/zone: north-1a
                    worker.gardener.cloud/pool: batch
              providerID: cloud:///north-1/vm-9a4738ab6c6924153
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "9627746265"
                name: shoot--dev--shop-batch-z1
                node: node-0-1ea.north-1.compute.example.com
              name: shoot--dev--shop-batch-z1-kh82b-z9pfc
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-batch-z1-13c1c
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-6
                    topology.kubernetes.io/zone: north-1a
                    worker.gardener.cloud/pool: batch
              providerID: cloud:///north-1/vm-a49958e16c8a103ca
          replicas: 2
        shoot--dev--shop-batch-z2:
          machineSets:
          - metadata:
              annotations:
                deployment.kubernetes.io/revision: "1"
              labels:
                machine-template-hash: "8166547488"
                name: shoot--dev--shop-batch-z2
              name: shoot--dev--shop-batch-z2-98694
            spec:
              minReadySeconds: 500
              replicas: 2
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
                        redacted: redacted-7
                        topology.kubernetes.io/zone: north-1b
                        worker.gardener.cloud/pool: batch
          machines:
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "8166547488"
                name: shoot--dev--shop-batch-z2
                node: node-4-208.north-1.compute.example.com
              name: shoot--dev--shop-batch-z2-98694-x8r95
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-batch-z2-2d236
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-7
                    topology.kubernetes.io/zone: north-1b
                    worker.gardener.cloud/pool: batch
              providerID: cloud:///north-1/vm-b6609a86183595bd5
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "8166547488"
                name: shoot--dev--shop-batch-z2
                node: node-3-85f.north-1.compute.example.com
              name: shoot--dev--shop-batch-z2-98694-znvsk
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-batch-z2-2d236
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-7
                    topology.kubernetes.io/zone: north-1b
                    worker.gardener.cloud/pool: batch
              providerID: cloud:///north-1/vm-80145b4b5a338bb97
          replicas: 2
        shoot--dev--shop-web-z1:
          machineSets:
          - metadata:
              annotations:
                deployment.kubernetes.io/revision: "1"
              labels:
                machine-template-hash: "1689575264"
                name: shoot--dev--shop-web-z1
              name: shoot--dev--shop-web-z1-6pglr
            spec:
              minReadySeconds: 500
              replicas: 2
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
                        redacted: redacted-8
                        topology.kubernetes.io/zone: north-1a
                        worker.gardener.cloud/pool: web
          machines:
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "1689575264"
                name: shoot--dev--shop-web-z1
                node: node-7-93f.north-1.compute.example.com
              name: shoot--dev--shop-web-z1-6pglr-njzt7
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-web-z1-62be2
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-8
                    topology.kubernetes.io/zone: north-1a
                    worker.gardener.cloud/pool: web
              providerID: cloud:///north-1/vm-cf9d9dd03fbef039f
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "1689575264"
                name: shoot--dev--shop-web-z1
                node: node-6-b8d.north-1.compute.example.com
              name: shoot--dev--shop-web-z1-6pglr-xqd7f
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-web-z1-62be2
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-8
                    topology.kubernetes.io/zone: north-1a
                    worker.gardener.cloud/pool: web
              providerID: cloud:///north-1/vm-ac094fe86d99c00cf
          replicas: 2
        shoot--dev--shop-web-z2:
          machineSets:
          - metadata:
              annotations:
                deployment.kubernetes.io/revision: "1"
              labels:
                machine-template-hash: "9447117463"
                name: shoot--dev--shop-web-z2
              name: shoot--dev--shop-web-z2-9smzk
            spec:
              minReadySeconds: 500
              replicas: 2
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
                        redacted: redacted-9
                        topology.kubernetes.io/zone: north-1b
                        worker.gardener.cloud/pool: web
          machines:
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "9447117463"
                name: shoot--dev--shop-web-z2
                node: node-10-b15.north-1.compute.example.com
              name: shoot--dev--shop-web-z2-9smzk-nqs7f
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-web-z2-dfe1b
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-9
                    topology.kubernetes.io/zone: north-1b
                    worker.gardener.cloud/pool: web
              providerID: cloud:///north-1/vm-62653c483971d1557
          - metadata:
              annotations:
                machinepriority.machine.sapcloud.io: "3"
              labels:
                machine-template-hash: "9447117463"
                name: shoot--dev--shop-web-z2
                node: node-9-0b2.north-1.compute.example.com
              name: shoot--dev--shop-web-z2-9smzk-rstt9
            spec:
              class:
                kind: MachineClass
                name: shoot--dev--shop-web-z2-dfe1b
              nodeTemplate:
                metadata:
                  labels:
                    redacted: redacted-9
                    topology.kubernetes.io/zone: north-1b
                    worker.gardener.cloud/pool: web
              providerID: cloud:///north-1/vm-220f99528d8255057
          replicas: 2
      format: compressed
time: "2027-01-02T12:02:00Z"
writtenBy: devel
