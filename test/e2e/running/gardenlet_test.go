package running

import (
	"errors"
	"slices"
	"strings"
	"testing"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	shootstatecontroller "github.com/gardener/gardener/pkg/controllermanager/controller/shootstate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

func TestFailedMigrateWaitsForTheRetryAnnotation(t *testing.T) {
	t.Parallel()
	options := oneZone(2)
	options.ManagedDestination = true
	s := start(t, options)
	ctx := t.Context()
	logged := s.Cloud.Record()

	stopFailing := s.Gardenlet.FailAt(gardenlet.DeleteMachines)
	do(t, s.Bind)
	must(t, s.AwaitError(ctx, gardenlet.ErrInjected.Error()))
	s.Gardenlet.GiveUp()
	must(t, s.AwaitOperation(ctx, gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationStateFailed))
	stopFailing()
	if status := readShoot(t, s).Status; status.RetryCycleStartTime != nil || *status.LastErrors[0].TaskID != string(gardenlet.DeleteMachines) {
		t.Fatalf("want no retry cycle, and the error of the step: %v", &status)
	}
	must(t, landscape.Eventually(ctx, func() error {
		state, err := s.ShootState(ctx)
		if err == nil && !slices.Contains(state.Finalizers, shootstatecontroller.FinalizerName) {
			return errors.New("the ShootState has no finalizer")
		}
		return err
	}))

	s.Gardenlet.FailOnceAt(gardenlet.WaitForWorker)
	must(t, s.RequestOperation(ctx, v1beta1constants.ShootOperationRetry))
	do(t, s.AwaitSettled)

	expect.Count(t, logged(), 0)
	if attempts := strings.Count(s.Log.String(), string(gardenlet.BeginRestore)); attempts < 2 {
		t.Fatalf("the restore took %d attempts", attempts)
	}
	must(t, landscape.Eventually(ctx, func() error {
		if _, err := s.ShootState(ctx); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the ShootState is not gone"), err)
		}
		return nil
	}))
}

func TestAttemptKeepsTheShootStateThatItHasRead(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	logged := s.Cloud.Record()

	pause := s.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	do(t, s.Bind, pause.Reached)
	setSavedState(t, s, emptyState)
	pause.Resume()
	do(t, s.AwaitSettled)

	expect.Count(t, logged(), 0)
}

func TestSeedConditionsBlockAMigration(t *testing.T) {
	t.Parallel()
	options := oneZone(2)
	options.OwnSeeds = true
	s := start(t, options)
	ctx := t.Context()
	logged := s.Cloud.Record()
	setHealth := func(seed *landscape.Cluster, status gardencorev1beta1.ConditionStatus) {
		must(t, land().SetSeedCondition(ctx, seed.Name, gardencorev1beta1.SeedSystemComponentsHealthy, status))
	}

	// gardenlet reports an unhealthy source, and does nothing.
	setHealth(s.Source, gardencorev1beta1.ConditionFalse)
	pause := s.Gardenlet.PauseBefore(gardenlet.DeleteMachines)
	do(t, s.Bind)
	must(t, s.AwaitOperation(ctx, gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationStateError))
	if !s.MCMRunning(s.Source) {
		t.Fatal("machine-controller-manager should still run")
	}
	setHealth(s.Source, gardencorev1beta1.ConditionTrue)
	do(t, pause.Reached)

	before := readyForMigration(t, s)
	flapReadyForMigration(t, s)
	if after := readyForMigration(t, s); !after.LastTransitionTime.After(before.LastTransitionTime.Time) {
		t.Fatalf("the transition time of ReadyForMigration should be after %s", before.LastTransitionTime)
	}
	pause.Resume()
	do(t, s.AwaitSettled)

	expect.Count(t, logged(), 0)
}

func readyForMigration(t *testing.T, s *landscape.RunningShoot) *gardencorev1beta1.Condition {
	t.Helper()
	return v1beta1helper.GetCondition(readShoot(t, s).Status.Constraints, gardencorev1beta1.ShootReadyForMigration)
}

// flapReadyForMigration makes the destination unready until the constraint is False, and then ready again.
// The shoot needs its own seeds, and must be migrating.
func flapReadyForMigration(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	ctx := t.Context()
	must(t, land().SetSeedCondition(ctx, s.Destination.Name, gardencorev1beta1.GardenletReady, gardencorev1beta1.ConditionFalse))
	do(t, s.RestartControllerManager)
	must(t, s.AwaitReadyForMigration(ctx, gardencorev1beta1.ConditionFalse))
	must(t, land().SetSeedCondition(ctx, s.Destination.Name, gardencorev1beta1.GardenletReady, gardencorev1beta1.ConditionTrue))
	must(t, s.AwaitReadyForMigration(ctx, gardencorev1beta1.ConditionTrue))
}

func TestHibernatedShootMigratesAndWakesUp(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.GuardedProject))
	before := s.Cloud.Machines()
	hibernate := func(enabled bool) {
		must(t, s.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
			shoot.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: &enabled}
			shoot.Spec.Provider.Workers[0].Minimum = 2
		}))
		do(t, s.AwaitSettled)
	}
	hibernate(true)
	expect.Events(t, s.Cloud.Log().Deleted(), before...)
	logged := s.Cloud.Record()
	item := expect.Verdict(t, s, validate.Go, "", "--nodes", "--fail-on", "warning")
	f := expect.Follow(t, s)

	do(t, s.Bind)

	f.Result(t, verify.OK)
	expect.ForecastCorrect(t, item, logged())
	if !readShoot(t, s).Status.IsHibernated || s.MCMRunning(s.Destination) {
		t.Fatal("the shoot should be hibernated, without machine-controller-manager")
	}
	expect.Count(t, logged(), 0)
	hibernate(false)
	expect.Count(t, logged().Created(), 2)
}

func TestWorkerlessShootMigrates(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: landscape.GuardedProject})

	do(t, s.Migrate)

	if seed := *readShoot(t, s).Status.SeedName; seed != s.Destination.Name {
		t.Fatalf("the shoot is on %s", seed)
	}
	expect.Count(t, s.Cloud.Log(), 0)
}
