package admission

import (
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// ShootStateRequest is a write of a ShootState, in the garden.
type ShootStateRequest struct {
	// Old is nil for a create.
	Old, New *inspect.ShootState
	// Shoot returns the Shoot of the same name, or nil if there is none.
	Shoot func() (*gardencorev1beta1.Shoot, error)
	// Seed returns a Seed, or nil if there is none.
	Seed func(name string) (*gardencorev1beta1.Seed, error)
}

// ShootState validates a write of a ShootState.
func ShootState(r ShootStateRequest, o Options) (Verdict, error) {
	oldState, _ := r.Old.Stored(inspect.SourceShootState)
	newState, _ := r.New.Stored(inspect.SourceShootState)
	oldEntry, _ := r.Old.Stored(inspect.SourceShootStateWorker)
	newEntry, _ := r.New.Stored(inspect.SourceShootStateWorker)
	replacesState := oldState != nil && !apijson.Same(oldState, newState)
	writesEntry := newEntry != nil && !apijson.Same(oldEntry, newEntry)
	if !replacesState && !writesEntry {
		return Verdict{}, nil
	}

	shoot, err := r.Shoot()
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the Shoot: %w", err)
	}
	s := &inspect.Snapshot{Namespace: r.New.Namespace, Name: r.New.Name, Shoot: shoot, ShootState: r.Old}
	var violations []*violation
	var errs []error
	if replacesState {
		errs = append(errs, checkStageIsKnown(s))
	}
	if replacesState && s.Stage().UnderWay() {
		v, err := o.checkDroppedMachines(s, oldState, newState, r.Seed)
		errs = append(errs, err)
		if v != nil {
			violations = append(violations, v)
		}
	}
	if writesEntry {
		v, err := o.checkWorkerEntry(s, r.New, r.Seed, "The write puts a duplicate into the ShootState's entry for the Worker:")
		errs = append(errs, err)
		if v != nil {
			if !s.Stage().UnderWay() {
				v.severity = validate.Warning
			}
			violations = append(violations, v)
		}
	}

	// An override applies to one rule, so the other can still deny.
	holder := r.New.Meta
	if r.Old != nil {
		holder.ResourceVersion = r.Old.ResourceVersion
	}
	var verdict Verdict
	for _, v := range violations {
		v.retried, v.controllerStopped = true, betweenSeeds(s)
		v.overrideTarget = gardenTarget("shootstate", s.Namespace, s.Name)
		if v.rule == validate.DuplicateState && r.Old == nil {
			v.overrideTarget = gardenTarget("shoot", s.Namespace, s.Name)
		}
		next := o.decide(s, v, holder, shootMeta(shoot))
		if next.Denied {
			return next, nil
		}
		if verdict.Override == nil {
			verdict = next
		}
	}
	return verdict, errors.Join(errs...)
}

// checkDroppedMachines returns a violation if the write drops machines from the state saved for this migration.
func (o Options) checkDroppedMachines(s *inspect.Snapshot, oldRaw, newRaw []byte, readSeed seedReader) (*violation, error) {
	severity := validate.Error
	if !s.Saved() {
		if !s.MigrationStart().IsZero() {
			return nil, nil // The migration's first save replaces an older backup.
		}
		severity = validate.Warning
	}
	oldCopy, err := o.decode(inspect.SourceShootState, oldRaw)
	if err != nil {
		return nil, err
	}
	newCopy, err := o.decode(inspect.SourceShootState, newRaw)
	if err != nil {
		return nil, err
	}
	before := s.RestoredFrom(oldCopy)
	after := s.RestoredFrom(newCopy)
	lost := len(after.Lacks(before))
	if lost == 0 {
		return nil, nil
	}
	// If the Seed cannot be read, its version is unknown, and the restore is assumed to read this entry.
	s.Seed, _ = readSeed(s.SeedName())
	if !s.Gardenlet().Behaviour().ReadsShootState {
		return nil, nil
	}
	remedy := "To unblock the migration, run in the garden: " + advice.Default(s).Repair("")
	if s.Stage().InDestination() {
		remedy = "To change the saved state safely, run in the garden: " + advice.Default(s).Repair("")
	}
	return &violation{
		severity: severity, rule: validate.IncompleteState, remedy: remedy, change: describeChange(before, after),
		problem: fmt.Sprintf("The write drops %d of %s from the state saved for this migration. "+
			"Their VMs would be deleted without a drain.",
			lost, words.Count(len(before.Machines), "machine")),
	}, nil
}
