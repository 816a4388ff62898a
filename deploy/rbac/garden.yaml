# Roles for users of kubectl machinestate, in the garden.
# A ShootState holds the shoot's CA keys. The plugin never shows them, but whoever may get one can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-reader
rules:
- apiGroups: [core.gardener.cloud]
  resources: [seeds, shoots, shootstates]
  verbs: [get, list]
- apiGroups: [operations.gardener.cloud]
  resources: [bastions]
  verbs: [list]
# To reach a ManagedSeed, and with --nodes a shoot. A viewerkubeconfig gives read access to
# every shoot in the namespaces where this role is bound.
- apiGroups: [seedmanagement.gardener.cloud]
  resources: [managedseeds]
  verbs: [get]
- apiGroups: [core.gardener.cloud]
  resources: [shoots/viewerkubeconfig]
  verbs: [create]
---
# Bind this in addition to machinestate-reader.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-repairer
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shootstates]
  verbs: [patch]
# This makes its holder an administrator of shoots. Not needed with a context for each seed.
- apiGroups: [core.gardener.cloud]
  resources: [shoots/adminkubeconfig]
  verbs: [create]
