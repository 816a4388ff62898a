package verify

import (
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// expectedFailure says why the running migration will not keep every machine, and how to repair it. It returns ""
// if the forecast shows no such problem, and no repair is unfinished.
func (c *comparison) expectedFailure() string {
	s := c.Shoot
	lost := c.forecast.With(inspect.FateLost)
	affected := c.forecast.With(inspect.FateLost, inspect.FateReplaced, inspect.FateStuck)
	tooFewReplicas := slices.ContainsFunc(c.forecast.Machines, func(m inspect.MachineForecast) bool { return m.Cause == inspect.CauseTooFewReplicas })
	// While the shoot is pending, machine-controller-manager is still running and can finish a rollout.
	certain := s.Stage().UnderWay() || (s.BoundTo() != "" && len(lost) > 0)
	if !certain || (len(affected) == 0 && !tooFewReplicas) {
		return c.unfinishedRepair()
	}

	repair := c.advisor().Repair("")
	check := c.advisor().Check()
	missing := slices.DeleteFunc(slices.Clone(lost), func(m *inspect.MachineForecast) bool { return m.InSeed })
	switch {
	case c.forecast.ControllerHasRun && len(missing) > 0:
		state := "has run"
		if c.forecast.ControllerRuns {
			state = "is running"
		}
		return fmt.Sprintf("machine-controller-manager %s in %s with %s missing, and deletes their VMs. To rescue those that are left, run immediately: %s",
			state, s.SeedName(), words.Count(len(missing), "machine"), c.advisor().Repair(c.witnessed().RescueSource(missing)))
	case tooFewReplicas:
		return "The destination has fewer replicas than were saved, so machines will be deleted. To raise the replicas, run immediately: " + repair
	case slices.ContainsFunc(lost, c.isRepairable):
		return fmt.Sprintf("The restore will lose %s. To prevent this, run immediately: %s", words.Count(len(lost), "machine"), c.repairCommand(lost))
	case len(lost) > 0:
		return fmt.Sprintf("The restore will lose %s. To see the cause and the remedy, run immediately: %s", words.Count(len(lost), "machine"), check)
	case affected[0].Cause == inspect.CauseUnrestorable:
		return "The restore will fail on the saved state. To replace it, run: " + c.repairCommand(affected)
	case affected[0].Fate == inspect.FateStuck:
		return fmt.Sprintf("The restore will not finish, because the destination does not have the MachineClass of %s. "+
			"When they exist there, run: %s", words.Count(len(c.forecast.With(inspect.FateStuck)), "machine"), repair)
	case c.forecast.Saved && (s.Stage().EmptiesSource() || s.Objects == nil || len(s.Objects.Sets) == 0):
		return fmt.Sprintf("The restore will replace %s at the same time, because of an annotation in their template. To prevent this, run immediately: %s",
			words.Count(len(c.forecast.With(inspect.FateReplaced)), "machine"), repair)
	default:
		return fmt.Sprintf("The restore will replace %s at the same time, because of an annotation in their template. For details, run: %s",
			words.Count(len(c.forecast.With(inspect.FateReplaced)), "machine"), check)
	}
}

// deniedSave returns "" unless the migration waits for a repair to finish the deletion in the source.
func (c *comparison) deniedSave() string {
	s := c.Shoot
	// The error stays in the Shoot for a while after the repair.
	live := s.Copy(inspect.SourceLive)
	if !s.Stage().EmptiesSource() || !s.SaveWasDenied() || live == nil || len(live.State.Deployments) == 0 {
		return ""
	}
	return "The source seed is partly emptied, and the webhook denies gardenlet's next save. The shoot's API server may be down. " +
		"To let the migration go on, run immediately: " + c.advisor().Repair("")
}

// unfinishedRepair returns "" unless a repair holds machine-controller-manager or has paused a deployment.
func (c *comparison) unfinishedRepair() string {
	s := c.Shoot
	held := s.Controller != nil && s.Controller.Held
	paused := s.Objects != nil && slices.ContainsFunc(s.Objects.Deployments, func(d *machinev1alpha1.MachineDeployment) bool {
		return metav1.HasLabel(d.ObjectMeta, inspect.KeyRepair)
	})
	if !held && !paused {
		return ""
	}
	return "A repair has not finished, so the machines may not be safe. Unless it is still running, run: " + c.advisor().Repair("")
}

// isRepairable reports whether the cause of the loss is in a stored copy, which is what repair changes.
func (c *comparison) isRepairable(m *inspect.MachineForecast) bool {
	inCopy := []inspect.Cause{inspect.CauseMissing, inspect.CauseUnrestorable, inspect.CauseSharedIdentity}
	return m.Cause == inspect.CauseDuplicate || (c.forecast.Saved && slices.Contains(inCopy, m.Cause))
}

// repairCommand returns the repair for these machines. It uses the best record unless the saved state has them all.
func (c *comparison) repairCommand(machines []*inspect.MachineForecast) string {
	if slices.ContainsFunc(machines, func(m *inspect.MachineForecast) bool { return m.Cause != inspect.CauseDuplicate }) {
		return c.advisor().Repair(c.witnessed().BestRecord(c.forecast).Source)
	}
	return c.advisor().Repair("")
}

// witnessed returns the shoot together with its export file, if there is one, for the commands that name it.
func (c *comparison) witnessed() *inspect.Snapshot {
	s := *c.Shoot
	if c.Path != "" {
		s.Witnesses = []*inspect.Copy{c.Before}
	}
	return &s
}
