package admission

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// duplicate objects to a copy that validate calls a duplicate. doing says what the request does with it.
func (o Options) duplicate(s *inspect.Snapshot, c *inspect.Copy, doing string) (objection, bool) {
	severity := validate.DuplicateSeverity(s, c, o.Strict)
	if severity == "" {
		return objection{}, false
	}
	before := &inspect.State{}
	loss := "A restore would read it in place of the saved state, and the VM of every machine that it lacks would be deleted."
	if saved := s.Copy(inspect.SourceShootState); saved != nil {
		before = saved.State
		if lost := len(restoredFrom(s, saved, c).Lacks(saved.State)); lost > 0 {
			loss = fmt.Sprintf("A restore would read it in place of the saved state, and the VMs of %d of %s would be deleted.", lost, words.Count(len(saved.State.Machines), "machine"))
		}
	}
	if s.Harm(c) != inspect.HarmLoss {
		loss = "This gardenlet ignores it, but from 1.134 on a restore reads it in place of the saved state, and VMs get deleted."
	}
	return objection{
		severity: severity,
		rule:     validate.DuplicateState,
		problem:  fmt.Sprintf("%s %s. %s", doing, c.Describe(), loss),
		resolve:  "To remove duplicates: " + words.Command("repair", s.Namespace, s.Name, "--apply"),
		change:   fmt.Sprintf("%s, %s: %s", c.Source, c.Format, describeChange(before, c.State)),
	}, true
}

// addSaved adds the ShootState and its machine-state entry to the snapshot.
func (o Options) addSaved(s *inspect.Snapshot, shootState *inspect.ShootState) error {
	s.ShootState = shootState
	raw, ok := shootState.Stored(inspect.SourceShootState)
	if !ok {
		return nil
	}
	saved, err := o.decode(inspect.SourceShootState, raw)
	if err == nil {
		s.Copies = append(s.Copies, saved)
	}
	return err
}

// duplicateEntry objects to the state in the ShootState's entry for the Worker.
func (o Options) duplicateEntry(s *inspect.Snapshot, shootState *inspect.ShootState, seed func(string) (*gardencorev1beta1.Seed, error), doing string) (objection, bool, error) {
	raw, ok := shootState.Stored(inspect.SourceShootStateWorker)
	if !ok {
		return objection{}, false, nil
	}
	c, err := o.decode(inspect.SourceShootStateWorker, raw)
	if err != nil {
		return objection{}, false, err
	}
	if name := s.SeedName(); name != "" {
		if s.Seed, err = seed(name); err != nil {
			return objection{}, false, fmt.Errorf("reading the Seed: %w", err)
		}
	}
	if err := o.addSaved(s, shootState); err != nil {
		return objection{}, false, err
	}
	found, ok := o.duplicate(s, c, doing)
	return found, ok, nil
}

// restoredFrom asks the forecast which Machines the shoot's restore would create if these were its copies.
func restoredFrom(s *inspect.Snapshot, copies ...*inspect.Copy) *inspect.State {
	stored := &inspect.Snapshot{Seed: s.Seed, Copies: copies}
	// Before the save, the Shoot would turn the question to the seed's objects, which a request does not have.
	if s.Stage().InDestination() {
		stored.Shoot = s.Shoot
	}
	return stored.Restored()
}
