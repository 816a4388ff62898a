package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// unsettled says what machine-controller-manager has yet to do in the seed. Until it has, any of the
// machines may still go. A Machine that exists but is not Running is not yet known to be kept.
func (c *comparison) unsettled() []string {
	if !c.hasArrived() || c.Shoot.Objects == nil {
		return nil
	}
	byState, inDeployment, inSet := map[string]int{}, map[string]int{}, map[string]int{}
	for _, m := range c.live {
		if state := stateOf(m); state != "" {
			byState[state]++
		}
		if d := c.deployments[m.Identity().Deployment]; d != nil && d.DeletionTimestamp != nil {
			byState["in a deployment that is being deleted"]++
		}
		if m.Phase() != machinev1alpha1.MachineTerminating {
			inDeployment[m.Identity().Deployment]++
			if len(m.OwnerReferences) > 0 {
				inSet[m.OwnerReferences[0].Name]++
			}
		}
	}
	var open []string
	for _, state := range slices.Sorted(maps.Keys(byState)) {
		open = append(open, fmt.Sprintf("%d %s", byState[state], state))
	}

	surplus, outdated := map[string]int{}, 0
	for name, d := range c.deployments {
		surplus[name] = max(inDeployment[name]-int(d.Spec.Replicas), 0)
	}
	for _, set := range c.Shoot.Objects.Sets {
		if d := c.deployments[set.Labels["name"]]; d != nil {
			surplus[d.Name] = max(surplus[d.Name], inSet[set.Name]-int(set.Spec.Replicas))
			if len(inspect.RolloutCauses(&set.Spec.Template, &d.Spec.Template)) > 0 {
				outdated += inSet[set.Name]
			}
		}
	}
	total := 0
	for _, count := range surplus {
		total += count
	}
	if total > 0 {
		open = append(open, fmt.Sprintf("%d surplus", total))
	}
	if outdated > 0 {
		open = append(open, fmt.Sprintf("%d to be replaced by a rollout", outdated))
	}
	return open
}

// stateOf is empty for a Machine that there is no reason to wait for.
func stateOf(m *inspect.LiveMachine) string {
	switch phase := m.Phase(); {
	case phase == machinev1alpha1.MachineCrashLoopBackOff && !m.Identity().HasVM():
		return "" // The provider refuses a new VM, which can last, and costs none.
	case phase != machinev1alpha1.MachineTerminating && !isAdopted(m):
		return "not adopted"
	case phase == machinev1alpha1.MachineRunning:
		return ""
	default:
		return string(phase)
	}
}

// doom says why the running migration will not keep every machine, and how to repair it. It is "" if nothing shows that.
func (c *comparison) doom() string {
	s := c.Shoot
	bad := c.forecast.With(inspect.FateLost, inspect.FateReplaced, inspect.FateStuck)
	tooFew := slices.ContainsFunc(c.forecast.Machines, func(m inspect.MachineForecast) bool { return m.Cause == inspect.CauseTooFewReplicas })
	// While the shoot is pending, machine-controller-manager still runs, and may yet end a rollout.
	bound := s.Stage().UnderWay() || (s.Stage() == inspect.StagePending && len(c.forecast.With(inspect.FateLost)) > 0)
	if !bound || (len(bad) == 0 && !tooFew) {
		return ""
	}
	check := words.Command("check", s.Namespace, s.Name)
	missing := slices.DeleteFunc(c.forecast.With(inspect.FateLost), func(m *inspect.MachineForecast) bool { return m.InSeed })
	if s.Stage().InDestination() && c.forecast.ControllerRuns && len(missing) > 0 {
		return fmt.Sprintf("machine-controller-manager runs in %s before %s are back, and deletes their VMs. Scale it to 0 at once, then run: %s",
			s.SeedName(), words.Count(len(missing), "machine"), c.repairCommand(missing))
	}
	if lost := c.forecast.With(inspect.FateLost); len(lost) > 0 && !tooFew {
		if !slices.ContainsFunc(lost, c.isRepairable) {
			return fmt.Sprintf("The restore will lose %s. For the cause and the remedy, run at once: %s", words.Count(len(lost), "machine"), check)
		}
		return fmt.Sprintf("The restore will lose %s. To keep them, run at once: %s", words.Count(len(lost), "machine"), c.repairCommand(lost))
	}
	if tooFew {
		return "The destination has fewer replicas than were saved, so machines will be deleted. Scale its deployments and their sets up at once. To list them, run: " + check
	}
	switch first := bad[0]; {
	case first.Cause == inspect.CauseUnrestorable:
		return "The restore will fail on the saved state. To put the export back, run: " + c.repairCommand(bad)
	case first.Fate == inspect.FateStuck:
		return fmt.Sprintf("The restore will not end: the destination lacks the class of %s. Set their spec.class.name to their deployment's there. To list them, run: %s",
			words.Count(len(c.forecast.With(inspect.FateStuck)), "machine"), check)
	default:
		return fmt.Sprintf("The restore will replace %s, all at once, because of an annotation in their template. For the details, run: %s",
			words.Count(len(c.forecast.With(inspect.FateReplaced)), "machine"), check)
	}
}

// isRepairable reports whether the loss lies in a stored copy, which is what repair changes.
func (c *comparison) isRepairable(m *inspect.MachineForecast) bool {
	inCopy := []inspect.Cause{inspect.CauseMissing, inspect.CauseUnrestorable, inspect.CauseSharedIdentity}
	return m.Cause == inspect.CauseDuplicate || (c.forecast.Saved && slices.Contains(inCopy, m.Cause))
}

// repairCommand puts the export back, unless the saved state has all the machines.
func (c *comparison) repairCommand(machines []*inspect.MachineForecast) string {
	s, saved := c.Shoot, c.Shoot.Copy(inspect.SourceShootState)
	whole := !slices.ContainsFunc(machines, func(m *inspect.MachineForecast) bool {
		return m.Cause != inspect.CauseDuplicate && (m.Cause != inspect.CauseControllerRuns || saved == nil || saved.State.Machine(m.Name) == nil)
	})
	if whole {
		return words.Command("repair", s.Namespace, s.Name, "--apply")
	}
	return words.Command("repair", s.Namespace, s.Name, "--from-export", words.ShellQuote(cmp.Or(c.Path, "FILE")), "--apply")
}
