package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// expectedFailure says why the running migration will not keep every machine, and how to repair it. It returns ""
// if the forecast shows no such problem.
func (c *comparison) expectedFailure() string {
	s := c.Shoot
	lost := c.forecast.With(inspect.FateLost)
	affected := c.forecast.With(inspect.FateLost, inspect.FateReplaced, inspect.FateStuck)
	tooFewReplicas := slices.ContainsFunc(c.forecast.Machines, func(m inspect.MachineForecast) bool { return m.Cause == inspect.CauseTooFewReplicas })
	// While the shoot is pending, machine-controller-manager is still running and can finish a rollout.
	certain := s.Stage().UnderWay() || (s.Stage() == inspect.StagePending && len(lost) > 0)
	if !certain || (len(affected) == 0 && !tooFewReplicas) {
		return ""
	}

	check := words.Command("check", s.Namespace, s.Name)
	missing := slices.DeleteFunc(slices.Clone(lost), func(m *inspect.MachineForecast) bool { return m.InSeed })
	switch {
	case s.Stage().InDestination() && c.forecast.ControllerRuns && len(missing) > 0:
		return fmt.Sprintf("machine-controller-manager is running in %s with %s missing, and deletes their VMs. Scale it to 0 immediately, then run: %s",
			s.SeedName(), words.Count(len(missing), "machine"), c.repairCommand(missing))
	case tooFewReplicas:
		return "The destination has fewer replicas than were saved, so machines will be deleted. " +
			"Scale up its MachineDeployments and MachineSets immediately. To list them, run: " + check
	case slices.ContainsFunc(lost, c.isRepairable):
		return fmt.Sprintf("The restore will lose %s. To prevent this, run immediately: %s", words.Count(len(lost), "machine"), c.repairCommand(lost))
	case len(lost) > 0:
		return fmt.Sprintf("The restore will lose %s. To see the cause and the remedy, run immediately: %s", words.Count(len(lost), "machine"), check)
	case affected[0].Cause == inspect.CauseUnrestorable:
		return "The restore will fail on the saved state. To restore the state from the export, run: " + c.repairCommand(affected)
	case affected[0].Fate == inspect.FateStuck:
		return fmt.Sprintf("The restore will not finish, because the destination does not have the MachineClass of %s. "+
			"In the destination, set their spec.class.name to their deployment's class. To list them, run: %s",
			words.Count(len(c.forecast.With(inspect.FateStuck)), "machine"), check)
	default:
		return fmt.Sprintf("The restore will replace %s at the same time, because of an annotation in their template. For details, run: %s",
			words.Count(len(c.forecast.With(inspect.FateReplaced)), "machine"), check)
	}
}

// isRepairable reports whether the cause of the loss is in a stored copy, which is what repair changes.
func (c *comparison) isRepairable(m *inspect.MachineForecast) bool {
	inCopy := []inspect.Cause{inspect.CauseMissing, inspect.CauseUnrestorable, inspect.CauseSharedIdentity}
	return m.Cause == inspect.CauseDuplicate || (c.forecast.Saved && slices.Contains(inCopy, m.Cause))
}

// repairCommand returns the repair for these machines. It uses the export unless the saved state has them all.
func (c *comparison) repairCommand(machines []*inspect.MachineForecast) string {
	s := c.Shoot
	saved := s.Copy(inspect.SourceShootState)
	needsExport := func(m *inspect.MachineForecast) bool {
		switch m.Cause {
		case inspect.CauseDuplicate:
			return false
		case inspect.CauseControllerRuns:
			return saved == nil || saved.State.Machine(m.Name) == nil
		default:
			return true
		}
	}
	if slices.ContainsFunc(machines, needsExport) {
		return words.Command("repair", s.Namespace, s.Name, "--from-export", words.ShellQuote(cmp.Or(c.Path, "FILE")), "--apply")
	}
	return words.Command("repair", s.Namespace, s.Name, "--apply")
}
