package admission

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// checkDuplicate judges state for the Worker that is not the hand-over, and returns nil if it does no harm.
// prefix starts the message, and says what the request does with the copy.
func (o Options) checkDuplicate(s *inspect.Snapshot, c *inspect.Copy, prefix string) *violation {
	harm := s.Gardenlet().Behaviour().HarmInWorker(c.Format)
	severity := validate.DuplicateSeverity(harm, o.Strict)
	if severity == "" {
		return nil
	}
	before := &inspect.State{}
	loss := "A restore would read it instead of the saved state. Every machine that is not in the duplicate would lose its VM."
	if saved := s.Copy(inspect.SourceShootState); saved != nil {
		before = saved.State
		if lost := len(s.RestoredFrom(c).Lacks(s.RestoredFrom(saved))); lost > 0 {
			loss = fmt.Sprintf("A restore would read it instead of the saved state, and the VMs of %d of %s would be deleted.",
				lost, words.Count(len(saved.State.Machines), "machine"))
		}
	}
	if harm != inspect.HarmLoss {
		loss = "This gardenlet ignores it, but from 1.134 on a restore reads it instead of the saved state, and VMs are deleted."
	}
	return &violation{
		severity: severity,
		rule:     validate.DuplicateState,
		problem:  fmt.Sprintf("%s %s. %s", prefix, c.Describe(), loss),
		remedy:   "To remove duplicates, run in the garden: " + advice.Default(s).Repair(""),
		change:   fmt.Sprintf("%s, %s: %s", c.Source, c.Format, describeChange(before, c.State)),
	}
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

// seedReader returns a Seed, or nil if there is none.
type seedReader func(name string) (*gardencorev1beta1.Seed, error)

// checkWorkerEntry checks the state in the ShootState's entry for the Worker.
func (o Options) checkWorkerEntry(s *inspect.Snapshot, shootState *inspect.ShootState, readSeed seedReader,
	prefix string) (*violation, error) {
	raw, ok := shootState.Stored(inspect.SourceShootStateWorker)
	if !ok {
		return nil, nil
	}
	c, err := o.decode(inspect.SourceShootStateWorker, raw)
	if err != nil {
		return nil, err
	}
	if name := s.SeedName(); name != "" {
		if s.Seed, err = readSeed(name); err != nil {
			return nil, fmt.Errorf("reading the Seed: %w", err)
		}
	}
	if err := o.addSaved(s, shootState); err != nil {
		return nil, err
	}
	return o.checkDuplicate(s, c, prefix), nil
}
