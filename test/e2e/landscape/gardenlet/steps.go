package gardenlet

// Step is a part of an attempt that hooks can run before. Its value shows in the Shoot's status.
type Step string

// The steps of Migrate, in their order. The last operation is Migrate only after BeginMigrate, which also syncs
// the Cluster.
const (
	BeginMigrate         Step = "Beginning Migrate"
	DeleteMCM            Step = "Deleting machine-controller-manager"
	MigrateWorker        Step = "Migrating extension resources"
	WaitForMigrateWorker Step = "Waiting until extension resources have been migrated"
	SaveState            Step = "Persisting ShootState in garden cluster"
	// DeleteMachines deletes the Worker too. If only the machine objects fail, DeleteAPIServer still runs.
	DeleteMachines  Step = "Shallow-deleting machine resources from the Shoot namespace"
	DeleteAPIServer Step = "Deleting kube-apiserver deployment"
	DeleteNamespace Step = "Deleting shoot namespace in Seed"
	DeleteCluster   Step = "Deleting Cluster resource"
	HandOver        Step = "Handing the Shoot over"
)

// The steps of Create, Reconcile and Restore, in their order. An attempt begins with one of the first two,
// which write the status and sync the Cluster. BeginRestore also reads the ShootState, and no later step does.
const (
	BeginReconcile Step = "Beginning Reconcile"
	BeginRestore   Step = "Beginning Restore"

	DeployNamespace Step = "Deploying Shoot namespace in Seed"
	DeployAPIServer Step = "Deploying Kubernetes API server"
	DeployMCM       Step = "Deploying machine-controller-manager"
	// DeployWorker hands the state to the Worker in a Restore. The extension then starts machine-controller-manager.
	DeployWorker        Step = "Configuring shoot worker pools"
	WaitForWorkerStatus Step = "Waiting until worker resource status is updated with latest machine deployments"
	// WaitForWorker also clears the Worker's state. The annotation skip-readiness skips it.
	WaitForWorker Step = "Waiting until shoot worker nodes have been reconciled"
	// DeployMonitoring stands for the steps that follow while the Worker has no state, and the restore has not ended.
	DeployMonitoring Step = "Deploying the tunnel, the nodes' configuration and monitoring"
	// Hibernate runs only for a shoot with hibernation enabled.
	Hibernate Step = "Hibernating control plane"
	// DeleteShootState runs only in a Restore, and only in a ManagedSeed.
	DeleteShootState Step = "Deleting ShootState after successful restoration"
	Finish           Step = "Finishing the operation"
)
