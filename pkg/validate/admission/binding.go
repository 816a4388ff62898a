package admission

import (
	"cmp"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// BindingRequest is an update of shoots/binding, in the garden.
type BindingRequest struct {
	Old, New *gardencorev1beta1.Shoot
	// ShootState returns the shoot's ShootState, or nil if there is none.
	ShootState func() (*inspect.ShootState, error)
	// Seed returns a Seed, or nil if there is none.
	Seed func(name string) (*gardencorev1beta1.Seed, error)
}

// Binding validates a change of a shoot's seed.
func Binding(r BindingRequest, o Options) (Verdict, error) {
	s := inspect.NewSnapshot(r.Old)
	from := ptr.Deref(r.Old.Spec.SeedName, "")
	to := ptr.Deref(r.New.Spec.SeedName, "")
	stage := s.Stage()
	isTakenBack := to == s.SeedName() && stage.CanBeBoundBack()
	if from == "" || from == to || isTakenBack {
		return Verdict{}, nil
	}
	holders := []inspect.Meta{shootMeta(r.New), shootMeta(r.Old)}
	target := gardenTarget("shoot", s.Namespace, s.Name)

	// The first two denials read the ShootState only for an override, so they stand if that read fails.
	shootState, err := r.ShootState()
	if shootState != nil {
		holders = append(holders, shootState.Meta)
	}
	if stage.UnderWay() {
		s.ShootState = shootState
		return o.decide(s, &violation{
			severity: validate.Error, rule: validate.NotMigratable, retried: true, controllerStopped: betweenSeeds(s),
			overrideTarget: target,
			problem: fmt.Sprintf("The shoot is already being migrated to %s (%s). If the seed changes now, Gardener starts "+
				"machine-controller-manager without a restore, and every VM is deleted.", from, stage),
			remedy: "Wait until this migration has finished, then bind again. To see what blocks it, run in the garden: " +
				advice.Default(s).Check(),
			change: fmt.Sprintf("spec.seedName: %s -> %s", from, to),
		}, holders...), nil
	}
	if inspect.NewSnapshot(r.New).MovesLive() {
		return o.decide(s, &violation{
			severity: validate.Error, rule: validate.LiveMigration, overrideTarget: target,
			problem: "The shoot is marked for live migration, which is alpha and does not move Machines. machine-controller-manager " +
				"would start in " + to + " without any, and delete every VM.",
			remedy: "For an ordinary migration, first run in the garden: kubectl annotate shoot " + words.ShellQuote(s.Name) +
				" -n " + words.ShellQuote(s.Namespace) + " " + v1beta1constants.AnnotationMigrationLiveMigrate + "-",
			change: fmt.Sprintf("spec.seedName: %s -> %s", from, to),
		}, holders...), nil
	}
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the ShootState: %w", err)
	}

	v, err := o.checkWorkerEntry(s, shootState, r.Seed, "The ShootState's entry for the Worker holds a duplicate:")
	if v == nil {
		return Verdict{}, cmp.Or(err, checkStageIsKnown(s))
	}
	v.overrideTarget = target
	return o.decide(s, v, holders...), nil
}
