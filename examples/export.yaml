apiVersion: machinestate.gardener.cloud/v1
complete: true
digest: sha256:48b08dae32db2cbb8127eca1c7191958a279d468d22e6c11a52b31f4d510b465
format: objects
kind: MachineStateExport
leftOut: []
preserved: []
shoot:
  controlPlaneNamespace: shoot--dev--shop
  gardenlet: v1.155.2
  name: shop
  namespace: garden-dev
  seed: seed-a
  stage: idle
  uid: 8c292152-e178-47f5-a0fb-d36986d60777
source: live
state:
  machineDeployments:
    shoot--dev--shop-batch-z1:
      machineSets:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: MachineSet
        metadata:
          annotations:
            deployment.kubernetes.io/revision: "1"
          labels:
            machine-template-hash: "9627746265"
            name: shoot--dev--shop-batch-z1
          name: shoot--dev--shop-batch-z1-kh82b
          namespace: shoot--dev--shop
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
        status:
          lastOperation:
            lastUpdateTime: null
      machines:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "9627746265"
            name: shoot--dev--shop-batch-z1
            node: node-1-b9e.north-1.compute.example.com
          name: shoot--dev--shop-batch-z1-kh82b-fm8s9
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "9627746265"
            name: shoot--dev--shop-batch-z1
            node: node-2-717.north-1.compute.example.com
          name: shoot--dev--shop-batch-z1-kh82b-nw4g2
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "9627746265"
            name: shoot--dev--shop-batch-z1
            node: node-0-1ea.north-1.compute.example.com
          name: shoot--dev--shop-batch-z1-kh82b-z9pfc
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      replicas: 3
    shoot--dev--shop-batch-z2:
      machineSets:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: MachineSet
        metadata:
          annotations:
            deployment.kubernetes.io/revision: "1"
          labels:
            machine-template-hash: "8166547488"
            name: shoot--dev--shop-batch-z2
          name: shoot--dev--shop-batch-z2-98694
          namespace: shoot--dev--shop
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
        status:
          lastOperation:
            lastUpdateTime: null
      machines:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "8166547488"
            name: shoot--dev--shop-batch-z2
            node: node-5-7b3.north-1.compute.example.com
          name: shoot--dev--shop-batch-z2-98694-slbzn
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "8166547488"
            name: shoot--dev--shop-batch-z2
            node: node-4-208.north-1.compute.example.com
          name: shoot--dev--shop-batch-z2-98694-x8r95
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "8166547488"
            name: shoot--dev--shop-batch-z2
            node: node-3-85f.north-1.compute.example.com
          name: shoot--dev--shop-batch-z2-98694-znvsk
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      replicas: 3
    shoot--dev--shop-web-z1:
      machineSets:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: MachineSet
        metadata:
          annotations:
            deployment.kubernetes.io/revision: "1"
          labels:
            machine-template-hash: "1689575264"
            name: shoot--dev--shop-web-z1
          name: shoot--dev--shop-web-z1-6pglr
          namespace: shoot--dev--shop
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
        status:
          lastOperation:
            lastUpdateTime: null
      machines:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "1689575264"
            name: shoot--dev--shop-web-z1
            node: node-8-005.north-1.compute.example.com
          name: shoot--dev--shop-web-z1-6pglr-h64qk
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "1689575264"
            name: shoot--dev--shop-web-z1
            node: node-7-93f.north-1.compute.example.com
          name: shoot--dev--shop-web-z1-6pglr-njzt7
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "1689575264"
            name: shoot--dev--shop-web-z1
            node: node-6-b8d.north-1.compute.example.com
          name: shoot--dev--shop-web-z1-6pglr-xqd7f
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      replicas: 3
    shoot--dev--shop-web-z2:
      machineSets:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: MachineSet
        metadata:
          annotations:
            deployment.kubernetes.io/revision: "1"
          labels:
            machine-template-hash: "9447117463"
            name: shoot--dev--shop-web-z2
          name: shoot--dev--shop-web-z2-9smzk
          namespace: shoot--dev--shop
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
        status:
          lastOperation:
            lastUpdateTime: null
      machines:
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "9447117463"
            name: shoot--dev--shop-web-z2
            node: node-11-515.north-1.compute.example.com
          name: shoot--dev--shop-web-z2-9smzk-bh7p2
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "9447117463"
            name: shoot--dev--shop-web-z2
            node: node-10-b15.north-1.compute.example.com
          name: shoot--dev--shop-web-z2-9smzk-nqs7f
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      - apiVersion: machine.sapcloud.io/v1alpha1
        kind: Machine
        metadata:
          annotations:
            machinepriority.machine.sapcloud.io: "3"
          labels:
            machine-template-hash: "9447117463"
            name: shoot--dev--shop-web-z2
            node: node-9-0b2.north-1.compute.example.com
          name: shoot--dev--shop-web-z2-9smzk-rstt9
          namespace: shoot--dev--shop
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
            lastUpdateTime: null
          lastOperation:
            lastUpdateTime: null
      replicas: 3
time: "2027-01-02T12:02:00Z"
