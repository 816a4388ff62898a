package gardenlet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/flow"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const retrySuffix = " Operation will be retried."

// patchStatus patches the Shoot's status. The attempt keeps its spec, even if the response has a newer one.
func (a *attempt) patchStatus(ctx context.Context, change func(*gardencorev1beta1.ShootStatus)) error {
	a.statusMutex.Lock()
	defer a.statusMutex.Unlock()
	shoot := a.shoot.DeepCopy()
	change(&shoot.Status)
	if err := a.garden.Status().Patch(ctx, shoot, client.StrategicMergeFrom(a.shoot)); err != nil {
		return err
	}
	a.shoot.Status = shoot.Status
	return nil
}

func (a *attempt) removeAnnotation(ctx context.Context, key string) error {
	before := a.shoot.DeepCopy()
	delete(a.shoot.Annotations, key)
	return a.garden.Patch(ctx, a.shoot.DeepCopy(), client.MergeFrom(before))
}

func (a *attempt) lastOperation(state gardencorev1beta1.LastOperationState, progress int32, description string) *gardencorev1beta1.LastOperation {
	return &gardencorev1beta1.LastOperation{Type: a.operation, State: state, Progress: progress, Description: description, LastUpdateTime: metav1.Now()}
}

// reportStart uses an update instead of a patch, so it fails if the Shoot has changed since the attempt read it.
func (a *attempt) reportStart(ctx context.Context) error {
	shoot := a.shoot.DeepCopy()
	status := &shoot.Status
	if status.RetryCycleStartTime == nil || status.ObservedGeneration != shoot.Generation {
		status.RetryCycleStartTime = new(metav1.Now())
	}
	if a.operation != gardencorev1beta1.LastOperationTypeMigrate {
		status.SeedName = shoot.Spec.SeedName
	}
	if a.operation == gardencorev1beta1.LastOperationTypeRestore && v1beta1helper.HibernationIsEnabled(shoot) {
		status.IsHibernated = true
	}
	status.UID = shoot.UID
	status.TechnicalID = a.namespace
	status.ClusterIdentity = &a.gardenlet.config.ClusterIdentity
	status.Gardener = ptr.Deref(a.seedObject.Status.Gardener, gardencorev1beta1.Gardener{})
	status.ObservedGeneration = shoot.Generation
	status.LastOperation = a.lastOperation(gardencorev1beta1.LastOperationStateProcessing, 0, fmt.Sprintf("%s of Shoot cluster initialized.", a.operation))
	if err := a.requestRollouts(ctx, shoot); err != nil {
		return err
	}
	if err := a.garden.Status().Update(ctx, shoot); err != nil {
		return err
	}
	a.shoot = shoot
	return a.removeRolloutAnnotation(ctx)
}

type progressKey struct{}

// IsProgressReport reports whether a request with this context only tells how far an attempt has come. Such
// requests overlap with the next step, and their errors are ignored.
func IsProgressReport(ctx context.Context) bool { return ctx.Value(progressKey{}) != nil }

func (a *attempt) reportProgress(ctx context.Context, stats *flow.Stats) {
	if err := a.patchStatus(context.WithValue(ctx, progressKey{}, true), func(status *gardencorev1beta1.ShootStatus) {
		description := cmp.Or(flow.MakeDescription(stats), status.LastOperation.Description)
		status.LastOperation = a.lastOperation(gardencorev1beta1.LastOperationStateProcessing, stats.ProgressPercent(), description)
	}); err != nil {
		a.gardenlet.config.Log.Error(err, "Could not report progress")
	}
}

func (a *attempt) clearLastError(ctx context.Context, taskID string) {
	if err := a.patchStatus(context.WithValue(ctx, progressKey{}, true), func(status *gardencorev1beta1.ShootStatus) {
		status.LastErrors = v1beta1helper.DeleteLastErrorByTaskID(status.LastErrors, taskID)
	}); err != nil {
		a.gardenlet.config.Log.Error(err, "Could not clear a last error")
	}
}

// reportSuccess also performs the hand-over: one patch sets Migrate Succeeded and status.seedName.
func (a *attempt) reportSuccess(ctx context.Context) error {
	migrated := v1beta1helper.ShouldPrepareShootForMigration(a.shoot)
	if !migrated && a.skipsReadiness() {
		if err := a.removeAnnotation(ctx, v1beta1constants.AnnotationShootSkipReadiness); err != nil {
			return err
		}
	}
	if err := a.patchStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		if !migrated {
			status.IsHibernated = v1beta1helper.HibernationIsEnabled(a.shoot)
			for i := range status.Conditions {
				if condition := &status.Conditions[i]; condition.Status != gardencorev1beta1.ConditionFalse {
					condition.Status, condition.LastUpdateTime = gardencorev1beta1.ConditionProgressing, metav1.Now()
				}
			}
		}
		if status.ManualWorkerPoolRollout != nil {
			status.ManualWorkerPoolRollout.PendingWorkersRollouts = nil
		}
		status.SeedName = a.shoot.Spec.SeedName
		status.RetryCycleStartTime = nil
		status.LastErrors = nil
		status.LastOperation = a.lastOperation(gardencorev1beta1.LastOperationStateSucceeded, 100, fmt.Sprintf("%s of Shoot cluster has succeeded.", a.operation))
	}); err != nil || migrated {
		return err
	}
	return a.syncCluster(ctx)
}

// reportError records Error or Failed, with a last error for each of the causes. It returns the failure.
func (a *attempt) reportError(ctx context.Context, failure, causes error) error {
	wrapped := v1beta1helper.NewWrappedLastErrors(v1beta1helper.FormatLastErrDescription(failure), causes)
	failed := a.gardenlet.giveUp.Swap(false) || v1beta1helper.HasNonRetryableErrorCode(wrapped.LastErrors...)
	err := a.patchStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		progress := status.LastOperation.Progress
		status.LastErrors = wrapped.LastErrors
		status.LastOperation = a.lastOperation(gardencorev1beta1.LastOperationStateError, progress, wrapped.Description+retrySuffix)
		if failed {
			status.LastOperation = a.lastOperation(gardencorev1beta1.LastOperationStateFailed, progress, wrapped.Description)
			status.RetryCycleStartTime = nil
		}
	})
	if err == nil && failed {
		// gardenlet syncs the Cluster on Failed, which stops the extension, but not on Error.
		err = a.syncCluster(ctx)
	}
	return errors.Join(failure, err)
}

// reportUnhealthySeed records an error without beginning the operation. The state never becomes Failed.
func (a *attempt) reportUnhealthySeed(ctx context.Context, cause error) error {
	description := fmt.Sprintf("Shoot cannot be reconciled on seed: %v%s", cause, retrySuffix)
	last := ptr.Deref(a.shoot.Status.LastOperation, gardencorev1beta1.LastOperation{})
	if last.Description == description {
		return nil
	}
	return a.patchStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
		status.LastOperation = a.lastOperation(gardencorev1beta1.LastOperationStateError, last.Progress, description)
	})
}

// AbortOperation turns Processing into Aborted, as gardenlet does for each of its shoots when it starts.
func AbortOperation(ctx context.Context, garden client.Client, shoot *gardencorev1beta1.Shoot) error {
	if last := shoot.Status.LastOperation; last == nil || last.State != gardencorev1beta1.LastOperationStateProcessing {
		return nil
	}
	return garden.Status().Patch(ctx, shoot, client.RawPatch(types.MergePatchType, []byte(`{"status":{"lastOperation":{"state":"Aborted"}}}`)))
}
