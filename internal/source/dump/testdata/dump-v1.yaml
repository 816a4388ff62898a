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
  controlPlaneNamespace: shoot--dev--shop
  controller:
    replicas: 0
  destination:
    hosted: 0
    name: seed-a
  events:
  - cluster: the garden
    items:
    - count: 3
      object: Shoot/shop
      reason: ReconcileError
      source: shoot-controller
      time: "2026-03-01T11:59:00Z"
      type: Warning
  - cluster: seed seed-b
    unread:
      cause: forbidden
      reason: 'forbidden: you may not list events in namespace shoot--dev--shop of
        seed seed-b'
      request:
        apiVersion: v1
        cluster: seed seed-b
        namespace: shoot--dev--shop
        resource: events
        verb: list
  gaps:
  - cause: forbidden
    input: persisted-data
    reason: 'forbidden: you may not list secrets in namespace shoot--dev--shop of
      seed seed-b'
    request:
      apiVersion: v1
      cluster: seed seed-b
      namespace: shoot--dev--shop
      resource: secrets
      verb: list
  live:
    bytes:
      compressed: 928
      plain: 3540
    deployments:
    - metadata:
        creationTimestamp: "2026-02-27T12:00:00Z"
        finalizers:
        - machine.sapcloud.io/machine-controller-manager
        labels:
          worker.gardener.cloud/pool: batch
        name: shoot--dev--shop-batch-z1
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
                  redacted: redacted-4
                  topology.kubernetes.io/zone: north-1a
                  worker.gardener.cloud/pool: batch
    machines:
    - metadata:
        annotations:
          machinepriority.machine.sapcloud.io: "3"
        creationTimestamp: "2026-03-01T14:00:00Z"
        finalizers:
        - machine.sapcloud.io/machine-controller-manager
        labels:
          machine-template-hash: "9627746265"
          name: shoot--dev--shop-batch-z1
          node: node-1-b9e.north-1.compute.example.com
        name: shoot--dev--shop-batch-z1-kh82b-fm8s9
        ownerReferences:
        - kind: MachineSet
          name: shoot--dev--shop-batch-z1-kh82b
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-batch-z1-13c1c
        nodeTemplate:
          metadata:
            labels:
              redacted: redacted-4
              topology.kubernetes.io/zone: north-1a
              worker.gardener.cloud/pool: batch
        providerID: cloud:///north-1/vm-d6c0a2490c65f62ab
      status:
        currentStatus:
          lastUpdateTime: "2026-02-27T12:00:00Z"
          phase: Running
    - metadata:
        annotations:
          machinepriority.machine.sapcloud.io: "3"
        creationTimestamp: "2026-03-01T14:00:00Z"
        finalizers:
        - machine.sapcloud.io/machine-controller-manager
        labels:
          machine-template-hash: "9627746265"
          name: shoot--dev--shop-batch-z1
          node: node-2-717.north-1.compute.example.com
        name: shoot--dev--shop-batch-z1-kh82b-nw4g2
        ownerReferences:
        - kind: MachineSet
          name: shoot--dev--shop-batch-z1-kh82b
      spec:
        class:
          kind: MachineClass
          name: shoot--dev--shop-batch-z1-13c1c
        nodeTemplate:
          metadata:
            labels:
              redacted: redacted-4
              topology.kubernetes.io/zone: north-1a
              worker.gardener.cloud/pool: batch
        providerID: cloud:///north-1/vm-9a4738ab6c6924153
      status:
        currentStatus:
          lastUpdateTime: "2026-02-27T12:00:00Z"
          phase: Running
    sets:
    - metadata:
        annotations:
          deployment.kubernetes.io/revision: "1"
        creationTimestamp: "2026-02-27T12:00:00Z"
        finalizers:
        - machine.sapcloud.io/machine-controller-manager
        labels:
          machine-template-hash: "9627746265"
          name: shoot--dev--shop-batch-z1
        name: shoot--dev--shop-batch-z1-kh82b
        ownerReferences:
        - kind: MachineDeployment
          name: shoot--dev--shop-batch-z1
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
                  redacted: redacted-4
                  topology.kubernetes.io/zone: north-1a
                  worker.gardener.cloud/pool: batch
  name: shop
  namespace: garden-dev
  nodes:
    all: true
    items:
    - hadMachine: true
      machine: shoot--dev--shop-batch-z1-kh82b-z9pfc
      name: node-0-1ea.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-a49958e16c8a103ca
      zone: north-1a
    - hadMachine: true
      machine: shoot--dev--shop-batch-z1-kh82b-fm8s9
      name: node-1-b9e.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-d6c0a2490c65f62ab
      zone: north-1a
    - hadMachine: true
      machine: shoot--dev--shop-batch-z1-kh82b-nw4g2
      name: node-2-717.north-1.compute.example.com
      pool: batch
      providerID: cloud:///north-1/vm-9a4738ab6c6924153
      zone: north-1a
  otherSeeds:
  - configured: true
    controllerRuns: true
    name: seed-a
  persisted:
  - bytes: 969
    kind: Worker
    name: redacted-5
  safetyCopy:
    savedAt: "2026-03-01T13:00:00Z"
    seed: seed-a
    stage: migrating
    state:
      bytes:
        plain: 4646
        stored: 4646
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
                        redacted: redacted-4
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
                    redacted: redacted-4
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
                    redacted: redacted-4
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
                    redacted: redacted-4
                    topology.kubernetes.io/zone: north-1a
                    worker.gardener.cloud/pool: batch
              providerID: cloud:///north-1/vm-a49958e16c8a103ca
          replicas: 3
      format: compressed
    time: "2027-01-02T11:58:51Z"
  seed: seed-b
  shoot:
    metadata:
      generation: 3
      name: shop
      namespace: garden-dev
    spec:
      credentialsBindingName: redacted-1
      kubernetes:
        version: 1.34.1
      provider:
        type: cloud
        workers:
        - machine:
            image:
              name: linux
              version: 1.0.0
            type: medium
          maximum: 5
          minimum: 1
          name: batch
          zones:
          - north-1a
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
        lastUpdateTime: "2026-03-01T14:00:00Z"
        progress: 0
        state: Processing
        type: Restore
      observedGeneration: 3
      seedName: seed-b
      technicalID: shoot--dev--shop
  shootState:
    authors:
      edited: true
      editedAt: "2026-03-01T14:00:00Z"
      gardenletAt: "2026-03-01T14:00:00Z"
      shown: true
    extensionEntries: 2
    gardenerEntries: 2
    machineState:
      index: 1
      state:
        bytes:
          plain: 3540
          stored: 928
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
                          redacted: redacted-4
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
                      redacted: redacted-4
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
                      redacted: redacted-4
                      topology.kubernetes.io/zone: north-1a
                      worker.gardener.cloud/pool: batch
                providerID: cloud:///north-1/vm-a49958e16c8a103ca
            replicas: 2
        format: compressed
    marks:
      timestamp: "2026-03-01T14:00:00Z"
    sizes:
    - bytes: 523
      kind: metadata
    - bytes: 88
      kind: secret
      name: redacted-6
    - bytes: 984
      kind: machine-state
    - bytes: 99
      kind: Infrastructure
      name: redacted-5
    - bytes: 127
      kind: Worker
      name: redacted-5
    specWritten: "2026-03-01T14:00:00Z"
    workerEntry:
      index: 1
      state:
        bytes:
          stored: 86
        format: foreign
  worker:
    bytes: 584
    marks:
      operation: wait-for-state
    name: shop
    pools:
    - machineImage:
        name: linux
        version: 1.0.0
      machineType: medium
      maximum: 5
      name: batch
      zones:
      - north-1a
    state:
      bytes:
        plain: 3540
        stored: 928
      format: compressed
      sameAs: shootstate
time: "2026-03-01T12:00:00Z"
writtenBy: devel
