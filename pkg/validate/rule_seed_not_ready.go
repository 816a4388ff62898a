package validate

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var seedNotReady = Rule{
	Name: SeedNotReady, Scope: ScopeAny, Severity: "error; warning for a constraint that is False after Migrate has begun",
	Summary: "The seed that holds the shoot is unhealthy, or Gardener holds the migration because its destination is.",
	Cause: "The seed's GardenletReady or SeedSystemComponentsHealthy is not True, or it is under an emergency stop. Or the " +
		"Shoot's constraint ReadyForMigration is False, or the seed that it is bound to lacks BackupBucketsReady.",
	Consequence: "gardenlet starts no step, and the Shoot's spec is frozen. On an unhealthy source it records Migrate as in error " +
		"while machine-controller-manager still runs. Binding the shoot back is not safe from then on.",
	Remedy: "Fix the seed before you bind. A shoot that is still pending can be bound back.",

	check: checkSeedNotReady,
}

func checkSeedNotReady(r *run) {
	if !r.has(inspect.InputShoot) || !r.applies(r.SeedName() != "") {
		return
	}
	r.reportConstraint()
	r.reportBoundSeed()
	if !r.has(inspect.InputSeed) {
		return
	}
	if r.Seed == nil || len(r.Seed.Status.Conditions) == 0 {
		r.skip("the conditions of seed " + r.SeedName() + " are not known")
		return
	}
	var reasons []string
	// gardenlet does not wait for a seed that is being deleted, which never gets ready again.
	if r.Seed.DeletionTimestamp == nil {
		reasons = conditionsNotTrue(r.Seed, gardencorev1beta1.GardenletReady, gardencorev1beta1.SeedSystemComponentsHealthy)
	}
	if isStopped(r.Seed) {
		reasons = append(reasons, "it is under an emergency stop")
	}
	if r.Stage().InDestination() {
		reasons = append(reasons, backupNotReady(r.Seed)...)
	}
	for _, reason := range reasons {
		r.report(hit{
			severity: Error, objects: []string{"Seed/" + r.Seed.Name}, what: "Seed " + r.Seed.Name + " is not ready", detail: reason,
			effect: "Its gardenlet would not go on with a migration, and the Shoot's spec would stay frozen.", remedy: "Fix the seed first.",
		})
	}
}

// reportBoundSeed covers what the constraint does not.
func (r *run) reportBoundSeed() {
	if r.BoundSeed == nil {
		return
	}
	for _, reason := range backupNotReady(r.BoundSeed) {
		r.report(hit{
			severity: Error, objects: []string{"Seed/" + r.BoundSeed.Name}, what: "Seed " + r.BoundSeed.Name + " is not ready", detail: reason,
			effect: "The restore would stall, after the source has been dismantled.", remedy: "Fix the seed. Binding back is safe only while the shoot is pending.",
		})
	}
}

func (r *run) reportConstraint() {
	stage := r.Stage()
	for _, constraint := range r.Shoot.Status.Constraints {
		if constraint.Type != gardencorev1beta1.ShootReadyForMigration || constraint.Status != gardencorev1beta1.ConditionFalse {
			continue
		}
		h := hit{
			severity: Error, objects: []string{"Shoot/" + r.Name},
			what: "The constraint ReadyForMigration is False", detail: words.ErrorText(constraint.Message),
			effect: "gardenlet waits until the destination is ready.", remedy: "Fix the destination, or bind the shoot back to " + r.SeedName() + ".",
		}
		if stage == inspect.StageMigrating {
			h.severity, h.remedy = Warning, "Fix the destination. Do not bind the shoot back."
		}
		if stage == inspect.StagePending || stage == inspect.StageMigrating {
			r.report(h)
		}
	}
}

func backupNotReady(seed *gardencorev1beta1.Seed) []string {
	if seed.Spec.Backup == nil {
		return nil
	}
	return conditionsNotTrue(seed, gardencorev1beta1.SeedBackupBucketsReady)
}

func isStopped(seed *gardencorev1beta1.Seed) bool {
	return seed.Annotations[v1beta1constants.AnnotationEmergencyStopShootReconciliations] == "true"
}
