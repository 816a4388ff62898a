package gardenlet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/component/extensions/worker"
	"github.com/gardener/gardener/pkg/component/nodemanagement/machinecontrollermanager"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	errorsutils "github.com/gardener/gardener/pkg/utils/errors"
	"github.com/gardener/gardener/pkg/utils/flow"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// attempt is one run of an operation, in one seed. It uses the Shoot's spec from when it began.
type attempt struct {
	gardenlet *Gardenlet
	operation gardencorev1beta1.LastOperationType
	garden    client.Client
	seed      Seed
	namespace string

	seedObject *gardencorev1beta1.Seed
	profile    *gardencorev1beta1.CloudProfile
	shoot      *gardencorev1beta1.Shoot
	// statusMutex guards the status of shoot, since progress can be reported during a task.
	statusMutex sync.Mutex
	// state is the ShootState as it was at the beginning of a Restore.
	state *gardencorev1beta1.ShootState

	mcm    machinecontrollermanager.Interface
	worker worker.Interface
}

type task struct {
	step Step
	run  func(context.Context) error
	skip bool
}

func (g *Gardenlet) newAttempt(ctx context.Context, shoot *gardencorev1beta1.Shoot, seedName string, seed Seed) (*attempt, error) {
	a := &attempt{
		gardenlet: g, operation: operationType(shoot), shoot: shoot,
		garden: g.config.Garden, seed: seed, seedObject: &gardencorev1beta1.Seed{},
	}
	project, _, err := gardenerutils.ProjectAndNamespaceFromReader(ctx, a.garden, shoot.Namespace)
	if err != nil {
		return nil, err
	}
	a.namespace = gardenerutils.ComputeTechnicalID(project.Name, shoot)
	if a.profile, err = gardenerutils.GetCloudProfile(ctx, a.garden, shoot); err != nil {
		return nil, err
	}
	if err := a.garden.Get(ctx, client.ObjectKey{Name: seedName}, a.seedObject); err != nil {
		return nil, err
	}
	return a, a.initComponents()
}

func operationType(shoot *gardencorev1beta1.Shoot) gardencorev1beta1.LastOperationType {
	if v1beta1helper.ShouldPrepareShootForMigration(shoot) {
		return gardencorev1beta1.LastOperationTypeMigrate
	}
	last := shoot.Status.LastOperation
	if v1beta1helper.ShootHasOperationType(last, gardencorev1beta1.LastOperationTypeMigrate) &&
		(last.State == gardencorev1beta1.LastOperationStateSucceeded || last.State == gardencorev1beta1.LastOperationStateAborted) {
		return gardencorev1beta1.LastOperationTypeRestore
	}
	return v1beta1helper.ComputeOperationType(shoot.ObjectMeta, last)
}

func (a *attempt) run(ctx context.Context) error {
	if v1beta1helper.HasShootReconciliationsDisabledAnnotation(a.seedObject) {
		return errors.New("the seed's emergency stop is on")
	}
	if err := a.checkSeed(); err != nil {
		return errors.Join(err, a.reportUnhealthySeed(ctx, err))
	}

	first := BeginReconcile
	last := Finish
	tasks := a.reconcileTasks()
	switch {
	case v1beta1helper.ShouldPrepareShootForMigration(a.shoot):
		first = BeginMigrate
		last = HandOver
		tasks = a.migrateTasks()
	case a.operation == gardencorev1beta1.LastOperationTypeRestore:
		first = BeginRestore
	}

	// A failure before the status is written is not recorded in the Shoot.
	if err := a.runTask(ctx, task{step: first, run: a.reportStart}); err != nil {
		return err
	}
	if err := a.prepare(ctx); err != nil {
		return a.reportError(ctx, err, err)
	}
	if err := a.runFlow(ctx, tasks); err != nil {
		return a.reportError(ctx, err, flow.Errors(err))
	}
	if err := a.runTask(ctx, task{step: last, run: func(context.Context) error { return nil }}); err != nil {
		return a.reportError(ctx, err, err)
	}
	// Gardener does not report a failure of this write, which may have handed the shoot over all the same.
	return a.reportSuccess(ctx)
}

func (a *attempt) checkSeed() error {
	if err := health.CheckSeedIsUpToDate(a.seedObject, a.seedObject.Status.Gardener); err != nil {
		return fmt.Errorf("seed is not up to date: %w", err)
	}
	failing, err := health.CheckRequiredSeedConditions(a.seedObject)
	if err != nil || len(failing) == 0 {
		return err
	}
	var types []gardencorev1beta1.ConditionType
	for _, condition := range failing {
		types = append(types, condition.Type)
	}
	return fmt.Errorf("seed has failing conditions: %v", types)
}

// prepare reads the ShootState, which happens only once per attempt, and syncs the Cluster.
func (a *attempt) prepare(ctx context.Context) error {
	if a.operation == gardencorev1beta1.LastOperationTypeRestore {
		a.state = &gardencorev1beta1.ShootState{}
		if err := a.garden.Get(ctx, a.gardenlet.config.Shoot, a.state); err != nil {
			return fmt.Errorf("could not initialize a new operation for Shoot cluster: %w", err)
		}
	}
	return a.syncCluster(ctx)
}

func (a *attempt) syncCluster(ctx context.Context) error {
	return gardenerextensions.SyncClusterResourceToSeed(ctx, a.seed.Client, a.namespace, a.shoot, a.profile, a.seedObject)
}

func (a *attempt) runTask(ctx context.Context, t task) error {
	if err := a.gardenlet.hooks.run(ctx, t.step); err != nil {
		return err
	}
	a.gardenlet.config.Log.Info(string(t.step), "seed", a.seedObject.Name)
	return t.run(ctx)
}

// runFlow runs the tasks one after another in Gardener's flow library, which reports progress, turns a panic
// into an error, and removes a task's last error when it succeeds.
func (a *attempt) runFlow(ctx context.Context, tasks []task) error {
	graph := flow.NewGraph("Shoot cluster " + string(a.operation))
	previous := flow.NewTaskIDs()
	for _, t := range slices.DeleteFunc(tasks, func(t task) bool { return t.skip }) {
		previous = flow.NewTaskIDs(graph.Add(flow.Task{
			Name: string(t.step), Dependencies: previous,
			Fn: func(ctx context.Context) error { return a.runTask(ctx, t) },
		}))
	}
	var failedBefore []string
	for _, lastError := range a.shoot.Status.LastErrors {
		if lastError.TaskID != nil {
			failedBefore = append(failedBefore, *lastError.TaskID)
		}
	}
	reporter := flow.NewImmediateProgressReporter(a.reportProgress)
	if period := a.gardenlet.config.ProgressPeriod; period > 0 {
		reporter = flow.NewDelayingProgressReporter(clock.RealClock{}, a.reportProgress, period)
	}
	return graph.Compile().Run(ctx, flow.Opts{
		Log:              logr.Discard(),
		ProgressReporter: reporter,
		ErrorContext:     errorsutils.NewErrorContext(string(a.operation), failedBefore),
		ErrorCleaner:     a.clearLastError,
	})
}
