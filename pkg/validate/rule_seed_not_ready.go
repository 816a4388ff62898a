package validate

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var seedNotReady = Rule{
	Name: SeedNotReady, Scope: ScopeAny, Severity: "error; warning if ReadyForMigration is False after Migrate has started",
	Summary: "The shoot's current seed is unhealthy, or Gardener blocks the migration because the destination seed is unhealthy.",
	Cause: "The seed's condition GardenletReady or SeedSystemComponentsHealthy is not True, or the seed is under an emergency " +
		"stop. Or the Shoot's constraint ReadyForMigration is False, " +
		"or BackupBucketsReady is not True for the seed that the shoot is bound to.",
	Consequence: "gardenlet does not start the next step, and the Shoot's spec cannot be changed. If the source seed is " +
		"unhealthy, gardenlet sets Migrate to state Error while machine-controller-manager is still running. From then on, binding " +
		"the shoot back is not safe.",
	Remedy: "Fix the seed before you bind the shoot. A shoot that is still pending can be bound back.",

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
	reasons := inspect.SeedSourceProblems(r.Seed)
	if r.Stage().InDestination() {
		reasons = append(reasons, inspect.SeedBackupProblems(r.Seed)...)
	}
	r.reportEach(hit{
		severity: Error, objects: []string{"Seed/" + r.Seed.Name}, problem: "Seed " + r.Seed.Name + " is not ready",
		effect: "Its gardenlet would not continue a migration, and until it does the Shoot's spec could not be changed.",
		remedy: "Fix the seed first.",
	}, reasons...)
}

// reportBoundSeed checks the destination's backup bucket, which the constraint ReadyForMigration does not cover.
func (r *run) reportBoundSeed() {
	if !r.has(inspect.InputBoundSeed) || r.BoundSeed == nil {
		return
	}
	r.reportEach(hit{
		severity: Error, objects: []string{"Seed/" + r.BoundSeed.Name}, problem: "Seed " + r.BoundSeed.Name + " is not ready",
		effect: "The restore would get stuck after the source control plane has been deleted.",
		remedy: "Fix the seed. Binding the shoot back is safe only while it is pending.",
	}, inspect.SeedBackupProblems(r.BoundSeed)...)
}

func (r *run) reportConstraint() {
	stage := r.Stage()
	if !stage.InSource() || stage.IsLive() {
		return
	}
	for _, constraint := range r.Shoot.Status.Constraints {
		if constraint.Type != gardencorev1beta1.ShootReadyForMigration || constraint.Status != gardencorev1beta1.ConditionFalse {
			continue
		}
		h := hit{
			severity: Error, objects: []string{"Shoot/" + r.Name},
			problem: "The constraint ReadyForMigration is False", detail: words.ErrorText(constraint.Message),
			effect: "gardenlet waits until the destination is ready.",
			remedy: "Fix the destination, or bind the shoot back to " + r.SeedName() + ".",
		}
		if stage.EmptiesSource() {
			h.severity = Warning
			h.remedy = "Fix the destination. Do not bind the shoot back."
		}
		r.report(h)
	}
}
