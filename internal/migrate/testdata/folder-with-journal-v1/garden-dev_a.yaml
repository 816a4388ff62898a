{
  "apiVersion": "machinestate.gardener.cloud/v1",
  "kind": "MachineStateExport",
  "shoot": {
    "namespace": "garden-dev",
    "name": "a",
    "uid": "a",
    "controlPlaneNamespace": "shoot--dev--a",
    "seed": "seed-a",
    "stage": "idle",
    "gardenlet": "v1.155.2"
  },
  "source": "live",
  "format": "objects",
  "time": "2026-03-01T12:00:00Z",
  "digest": "sha256:3e436a6494157440a3eb89d3e7e500b283b6ea5c37eeb2bab0481cad3add8162",
  "leftOut": [],
  "preserved": [],
  "complete": true,
  "state": {
    "machineDeployments": {
      "shoot--dev--a-batch-z1": {
        "replicas": 2,
        "machineSets": [
          {
            "metadata": {
              "name": "shoot--dev--a-batch-z1-mpsdp",
              "namespace": "shoot--dev--a",
              "labels": {
                "machine-template-hash": "8251785125",
                "name": "shoot--dev--a-batch-z1"
              },
              "annotations": {
                "deployment.kubernetes.io/revision": "1"
              }
            },
            "kind": "MachineSet",
            "apiVersion": "machine.sapcloud.io/v1alpha1",
            "spec": {
              "replicas": 2,
              "selector": {
                "matchLabels": {
                  "machine-template-hash": "8251785125",
                  "name": "shoot--dev--a-batch-z1"
                }
              },
              "machineClass": {},
              "template": {
                "metadata": {
                  "labels": {
                    "machine-template-hash": "8251785125",
                    "name": "shoot--dev--a-batch-z1"
                  }
                },
                "spec": {
                  "class": {
                    "kind": "MachineClass",
                    "name": "shoot--dev--a-batch-z1-b5e45"
                  },
                  "nodeTemplate": {
                    "metadata": {
                      "labels": {
                        "kubernetes.io/arch": "amd64",
                        "networking.gardener.cloud/node-local-dns-enabled": "false",
                        "node.kubernetes.io/role": "node",
                        "topology.csi.cloud.example.com/zone": "north-1a",
                        "topology.kubernetes.io/zone": "north-1a",
                        "worker.garden.sapcloud.io/group": "batch",
                        "worker.gardener.cloud/cri-name": "containerd",
                        "worker.gardener.cloud/gardener-node-agent-secret-name": "gardener-node-agent-batch-5eaf4710b7f9422e",
                        "worker.gardener.cloud/pool": "batch",
                        "worker.gardener.cloud/system-components": "true"
                      }
                    },
                    "spec": {}
                  }
                }
              },
              "minReadySeconds": 500
            },
            "status": {
              "lastOperation": {
                "lastUpdateTime": null
              }
            }
          }
        ],
        "machines": [
          {
            "metadata": {
              "name": "shoot--dev--a-batch-z1-mpsdp-28j92",
              "namespace": "shoot--dev--a",
              "labels": {
                "machine-template-hash": "8251785125",
                "name": "shoot--dev--a-batch-z1",
                "node": "node-1-71e.north-1.compute.example.com"
              },
              "annotations": {
                "machinepriority.machine.sapcloud.io": "3"
              }
            },
            "kind": "Machine",
            "apiVersion": "machine.sapcloud.io/v1alpha1",
            "spec": {
              "class": {
                "kind": "MachineClass",
                "name": "shoot--dev--a-batch-z1-b5e45"
              },
              "providerID": "cloud:///north-1/vm-6e97d01034a6c4bb8",
              "nodeTemplate": {
                "metadata": {
                  "labels": {
                    "kubernetes.io/arch": "amd64",
                    "networking.gardener.cloud/node-local-dns-enabled": "false",
                    "node.kubernetes.io/role": "node",
                    "topology.csi.cloud.example.com/zone": "north-1a",
                    "topology.kubernetes.io/zone": "north-1a",
                    "worker.garden.sapcloud.io/group": "batch",
                    "worker.gardener.cloud/cri-name": "containerd",
                    "worker.gardener.cloud/gardener-node-agent-secret-name": "gardener-node-agent-batch-5eaf4710b7f9422e",
                    "worker.gardener.cloud/pool": "batch",
                    "worker.gardener.cloud/system-components": "true"
                  }
                },
                "spec": {}
              }
            },
            "status": {
              "lastOperation": {
                "lastUpdateTime": null
              },
              "currentStatus": {
                "lastUpdateTime": null
              }
            }
          },
          {
            "metadata": {
              "name": "shoot--dev--a-batch-z1-mpsdp-t694k",
              "namespace": "shoot--dev--a",
              "labels": {
                "machine-template-hash": "8251785125",
                "name": "shoot--dev--a-batch-z1",
                "node": "node-0-96f.north-1.compute.example.com"
              },
              "annotations": {
                "machinepriority.machine.sapcloud.io": "3"
              }
            },
            "kind": "Machine",
            "apiVersion": "machine.sapcloud.io/v1alpha1",
            "spec": {
              "class": {
                "kind": "MachineClass",
                "name": "shoot--dev--a-batch-z1-b5e45"
              },
              "providerID": "cloud:///north-1/vm-e7b910c8fe09e7812",
              "nodeTemplate": {
                "metadata": {
                  "labels": {
                    "kubernetes.io/arch": "amd64",
                    "networking.gardener.cloud/node-local-dns-enabled": "false",
                    "node.kubernetes.io/role": "node",
                    "topology.csi.cloud.example.com/zone": "north-1a",
                    "topology.kubernetes.io/zone": "north-1a",
                    "worker.garden.sapcloud.io/group": "batch",
                    "worker.gardener.cloud/cri-name": "containerd",
                    "worker.gardener.cloud/gardener-node-agent-secret-name": "gardener-node-agent-batch-5eaf4710b7f9422e",
                    "worker.gardener.cloud/pool": "batch",
                    "worker.gardener.cloud/system-components": "true"
                  }
                },
                "spec": {}
              }
            },
            "status": {
              "lastOperation": {
                "lastUpdateTime": null
              },
              "currentStatus": {
                "lastUpdateTime": null
              }
            }
          }
        ]
      }
    }
  }
}
