package admission

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/words"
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

// Binding judges a change of a shoot's seed.
func Binding(r BindingRequest, o Options) (Verdict, error) {
	s := inspect.NewSnapshot(r.Old)
	from, to := ptr.Deref(r.Old.Spec.SeedName, ""), ptr.Deref(r.New.Spec.SeedName, "")
	stage := s.Stage()
	if from == "" || from == to || stage == inspect.StageLiveMigrating || (stage == inspect.StagePending && to == s.SeedName()) {
		return Verdict{}, nil
	}
	holders := []inspect.Meta{shootMeta(r.New), shootMeta(r.Old)}
	where := target("shoot", s.Namespace, s.Name)

	// This denial needs nothing from the ShootState but an override, so an error there does not lift it.
	shootState, err := r.ShootState()
	if shootState != nil {
		holders = append(holders, shootState.Meta)
	}
	if stage.UnderWay() {
		return o.decide(objection{
			severity: validate.Error, rule: validate.NotMigratable, stopped: true, target: where,
			problem: fmt.Sprintf("The shoot is on its way to %s (%s). If the seed changes now, Gardener starts "+
				"machine-controller-manager with no restore, and every VM is deleted.", from, stage),
			resolve: "Let this migration end, then bind again. To see what holds it: " + words.Command("check", s.Namespace, s.Name),
			change:  fmt.Sprintf("spec.seedName: %s -> %s", from, to),
		}, holders...), nil
	}
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the ShootState: %w", err)
	}

	objection, found, err := o.duplicateEntry(s, shootState, r.Seed, "The ShootState's entry for the Worker holds a duplicate:")
	if !found {
		return Verdict{}, err
	}
	if inspect.NewSnapshot(r.New).WantsLiveMigration() {
		objection.severity = validate.Warning
	}
	objection.target = where
	return o.decide(objection, holders...), nil
}
