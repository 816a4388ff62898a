{
  "apiVersion": "machinestate.gardener.cloud/v1",
  "kind": "MachineStateExport",
  "shoot": {
    "namespace": "garden-dev",
    "name": "b",
    "uid": "b",
    "controlPlaneNamespace": "shoot--dev--b",
    "seed": "seed-a",
    "stage": "idle",
    "gardenlet": "v1.155.2"
  },
  "source": "live",
  "format": "objects",
  "time": "2026-03-01T12:00:06Z",
  "digest": "sha256:a2f19556b0afda4dceb9f10d6eeb4dbde6675a8ed41de4dcf6c8f4c3eabedfd6",
  "leftOut": [],
  "state": {
    "machineDeployments": {
      "shoot--dev--b-batch-z1": {
        "replicas": 2,
        "machineSets": [
          {
            "metadata": {
              "name": "shoot--dev--b-batch-z1-v9cwv",
              "namespace": "shoot--dev--b",
              "labels": {
                "machine-template-hash": "7747877579",
                "name": "shoot--dev--b-batch-z1"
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
                  "machine-template-hash": "7747877579",
                  "name": "shoot--dev--b-batch-z1"
                }
              },
              "machineClass": {},
              "template": {
                "metadata": {
                  "labels": {
                    "machine-template-hash": "7747877579",
                    "name": "shoot--dev--b-batch-z1"
                  }
                },
                "spec": {
                  "class": {
                    "kind": "MachineClass",
                    "name": "shoot--dev--b-batch-z1-632df"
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
                        "worker.gardener.cloud/gardener-node-agent-secret-name": "gardener-node-agent-batch-646b0d60512dd64f",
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
              "name": "shoot--dev--b-batch-z1-v9cwv-hpj4v",
              "namespace": "shoot--dev--b",
              "labels": {
                "machine-template-hash": "7747877579",
                "name": "shoot--dev--b-batch-z1",
                "node": "node-1-cec.north-1.compute.example.com"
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
                "name": "shoot--dev--b-batch-z1-632df"
              },
              "providerID": "cloud:///north-1/vm-170ef42f85a1176b1",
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
                    "worker.gardener.cloud/gardener-node-agent-secret-name": "gardener-node-agent-batch-646b0d60512dd64f",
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
              "name": "shoot--dev--b-batch-z1-v9cwv-zz9x9",
              "namespace": "shoot--dev--b",
              "labels": {
                "machine-template-hash": "7747877579",
                "name": "shoot--dev--b-batch-z1",
                "node": "node-0-e9e.north-1.compute.example.com"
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
                "name": "shoot--dev--b-batch-z1-632df"
              },
              "providerID": "cloud:///north-1/vm-e8a359f130072125b",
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
                    "worker.gardener.cloud/gardener-node-agent-secret-name": "gardener-node-agent-batch-646b0d60512dd64f",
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
