# Roles for users of kubectl machinestate, in the garden. Bind the ClusterRole and the Role of the same name.
# A ShootState holds the shoot's CA keys. The plugin never shows them, but whoever may get one can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-reader
rules:
- apiGroups: [core.gardener.cloud]
  resources: [seeds, shoots, shootstates]
  verbs: [get, list]
- apiGroups: [core.gardener.cloud]
  resources: [cloudprofiles, namespacedcloudprofiles]
  verbs: [get]
- apiGroups: [operations.gardener.cloud]
  resources: [bastions]
  verbs: [list]
- apiGroups: [seedmanagement.gardener.cloud]
  resources: [managedseeds]
  verbs: [get, list]
# For status and migrate. The ConfigMap has the name of the chart's objects.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [list]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [machinestate-webhook-garden]
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list]
# For dump, which does without them too.
- apiGroups: [""]
  resources: [events]
  verbs: [list]
---
# To read a ManagedSeed. Not needed with a context for each seed.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: machinestate-reader
  namespace: garden
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shoots/viewerkubeconfig]
  verbs: [create]
---
# For migrate --apply. Bind this in addition to machinestate-reader.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-migrator
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shoots/binding]
  verbs: [patch]
# To leave an Event on the Shoot, which is optional.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
# For repair --apply and migrate --repair. Bind this in addition to machinestate-reader.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-repairer
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shootstates]
  verbs: [patch]
# To leave an Event on the Shoot, which is optional.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
# This makes its holder an administrator of every ManagedSeed. Not needed with a context for each seed.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: machinestate-repairer
  namespace: garden
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shoots/adminkubeconfig]
  verbs: [create]
---
# To read the Nodes of shoots. It gives read access to the whole of each shoot's cluster, so bind it with a
# RoleBinding in the projects that need it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-node-reader
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shoots/viewerkubeconfig]
  verbs: [create]
