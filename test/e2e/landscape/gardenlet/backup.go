package gardenlet

import (
	"context"
	"fmt"
	"time"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/gardenlet/controller/shoot/state"
	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// backups decides when Gardener's reconciler of periodic backups runs, as its watch and its queue do: at the
// start, when spec.seedName changes, when the creation has succeeded, and when it asks to.
type backups struct {
	config *Config

	seedName  string
	isCreated bool
	due       time.Time
}

// runIfDue is called before each attempt. So the backup at a binding always wins its race with Migrate, as it
// does in a real landscape, where Migrate waits for the constraint ReadyForMigration.
func (b *backups) runIfDue(ctx context.Context, shoot *gardencorev1beta1.Shoot) error {
	seedName, last := ptr.Deref(shoot.Spec.SeedName, ""), shoot.Status.LastOperation
	isCreated := last != nil && (last.Type != gardencorev1beta1.LastOperationTypeCreate || last.State == gardencorev1beta1.LastOperationStateSucceeded)
	if seedName != b.seedName || isCreated != b.isCreated {
		b.seedName, b.isCreated, b.due = seedName, isCreated, time.Time{}
	}
	seed, exists := b.config.Seeds[seedName]
	if !exists || seed.IsManaged || time.Now().Before(b.due) {
		return nil
	}
	reconciler := &state.Reconciler{GardenClient: b.config.Garden, SeedClient: seed.Client, Clock: clock.RealClock{}, SeedName: seedName}
	gardenletconfigv1alpha1.SetDefaults_ShootStateControllerConfiguration(&reconciler.Config)
	result, err := reconciler.Reconcile(logr.NewContext(ctx, b.config.Log), reconcile.Request{NamespacedName: b.config.Shoot})
	if err != nil {
		return fmt.Errorf("the backup in %s: %w", seedName, err)
	}
	b.due = time.Now().Add(result.RequeueAfter)
	return nil
}
