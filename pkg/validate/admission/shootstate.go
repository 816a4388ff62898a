package admission

import (
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/words"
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

// ShootState judges a write of a ShootState.
func ShootState(r ShootStateRequest, o Options) (Verdict, error) {
	oldState, _ := r.Old.Stored(inspect.SourceShootState)
	newState, _ := r.New.Stored(inspect.SourceShootState)
	oldEntry, _ := r.Old.Stored(inspect.SourceShootStateWorker)
	newEntry, _ := r.New.Stored(inspect.SourceShootStateWorker)
	replaces := oldState != nil && !apijson.Same(oldState, newState)
	duplicates := newEntry != nil && !apijson.Same(oldEntry, newEntry)
	if !replaces && !duplicates {
		return Verdict{}, nil
	}

	shoot, err := r.Shoot()
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the Shoot: %w", err)
	}
	s := &inspect.Snapshot{Namespace: r.New.Namespace, Name: r.New.Name, Shoot: shoot, ShootState: r.Old}
	var objections []objection
	var failure error
	if replaces && s.Stage().UnderWay() {
		objection, found, err := o.dropped(s, oldState, newState, r.Seed)
		if failure = err; found {
			objections = append(objections, objection)
		}
	}
	if duplicates {
		objection, found, err := o.duplicateEntry(s, r.New, r.Seed, "The write puts a duplicate into the ShootState's entry for the Worker:")
		if failure = errors.Join(failure, err); found {
			if !s.Stage().UnderWay() {
				objection.severity = validate.Warning
			}
			objections = append(objections, objection)
		}
	}

	// An override lifts one rule, so the other can still deny.
	holder := r.New.Meta
	if r.Old != nil {
		holder.ResourceVersion = r.Old.ResourceVersion
	}
	var verdict Verdict
	for _, objection := range objections {
		objection.stopped, objection.target = true, target("shootstate", s.Namespace, s.Name)
		if objection.rule == validate.DuplicateState && r.Old == nil {
			objection.target = target("shoot", s.Namespace, s.Name)
		}
		next := o.decide(objection, holder, shootMeta(shoot))
		if next.Denied {
			return next, nil
		}
		if verdict.Override == nil {
			verdict = next
		}
	}
	return verdict, failure
}

// dropped objects to a write that drops machines from the state saved for this migration.
func (o Options) dropped(s *inspect.Snapshot, oldRaw, newRaw []byte, seed func(string) (*gardencorev1beta1.Seed, error)) (objection, bool, error) {
	severity := validate.Error
	if !s.Saved() {
		if !s.MigrationStart().IsZero() {
			return objection{}, false, nil // The migration's first save replaces an older backup.
		}
		severity = validate.Warning
	}
	oldCopy, err := o.decode(inspect.SourceShootState, oldRaw)
	if err != nil {
		return objection{}, false, err
	}
	newCopy, err := o.decode(inspect.SourceShootState, newRaw)
	if err != nil {
		return objection{}, false, err
	}
	before, after := restoredFrom(s, oldCopy), restoredFrom(s, newCopy)
	lost := len(after.Lacks(before))
	if lost == 0 {
		return objection{}, false, nil
	}
	// A Seed that cannot be read has an unknown version, and so a restore that reads this entry.
	if s.Seed, _ = seed(s.SeedName()); !s.Gardenlet().Behaviour().ReadsShootState {
		return objection{}, false, nil
	}
	resolve := "To free the migration: " + words.Command("repair", s.Namespace, s.Name, "--apply")
	if s.Stage().InDestination() {
		resolve = "To replace the saved state safely: " + words.Command("repair", s.Namespace, s.Name, "--from-export", "FILE")
	}
	return objection{
		severity: severity, rule: validate.IncompleteState, resolve: resolve, change: describeChange(before, after),
		problem: fmt.Sprintf("The write drops %d of %s from the state saved for this migration. Their VMs would be deleted, undrained.",
			lost, words.Count(len(before.Machines), "machine")),
	}, true, nil
}
