# Roles for users of kubectl machinestate, in a seed that they reach with credentials of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-reader
rules:
- apiGroups: [extensions.gardener.cloud]
  resources: [clusters, workers]
  verbs: [get, list]
- apiGroups: [machine.sapcloud.io]
  resources: [machinedeployments, machinesets, machines]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [machine-controller-manager]
  verbs: [get, list]
# To verify that a context points to the right seed.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-identity]
  verbs: [get]
# For status and migrate. The ConfigMap has the name of the chart's objects.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [list]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [machinestate-webhook-seed]
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list]
# For dump, which does without them too.
- apiGroups: [""]
  resources: [events]
  verbs: [list]
# For the size forecast. It stays a lower bound without the right to list secrets.
- apiGroups: [extensions.gardener.cloud]
  resources:
  - containerruntimes
  - controlplanes
  - dnsrecords
  - extensions
  - infrastructures
  - networks
  - operatingsystemconfigs
  - selfhostedshootexposures
  verbs: [list]
---
# Bind this in addition to machinestate-reader.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machinestate-repairer
rules:
- apiGroups: [extensions.gardener.cloud]
  resources: [workers, workers/status]
  verbs: [patch]
# To hand the state over before a running restore does.
- apiGroups: [extensions.gardener.cloud]
  resources: [workers]
  verbs: [create]
# To rescue machines in the destination, and to finish an interrupted deletion in the source.
- apiGroups: [machine.sapcloud.io]
  resources: [machinedeployments, machinesets, machines]
  verbs: [create, patch, delete]
# To hold machine-controller-manager. This also lets its holder change the pod, which has the cloud's credentials.
- apiGroups: [apps]
  resources: [deployments, deployments/scale]
  resourceNames: [machine-controller-manager]
  verbs: [patch]
