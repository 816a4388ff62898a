package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// problems returns what fails the verification besides the machines' fates, and notes on what does not yet. The forecast
// says whether the restore will fail, and the rules say why and what to do.
func (c *comparison) problems() (problems, notes []string) {
	s := c.Shoot
	if denial := c.deniedSave(); denial != "" {
		problems = append(problems, denial)
	}
	failure := c.expectedFailure()
	isLeftInWorker := s.Stage().IsIdle() && s.Copy(inspect.SourceWorker) != nil
	options := validate.Options{Now: c.Now, Advisor: c.advisor()}
	findings := validate.Findings(c.witnessed, c.forecast, options, func(rule *validate.Rule) bool {
		return isAlwaysAProblem(rule.Name) || (failure != "" && explainsFailure(rule)) ||
			(isLeftInWorker && rule.Name == validate.DuplicateState)
	})
	slices.SortStableFunc(findings, func(a, b validate.Finding) int { return cmp.Compare(urgency(b), urgency(a)) })
	for _, f := range findings {
		switch {
		case f.Severity == validate.Error && !f.Transient:
			// The failure is said once, before the first finding.
			problems = append(problems, strings.TrimSpace(failure+" "+f.Message+" "+f.Remedy))
			failure = ""
		case isLeftInWorker && f.Rule == validate.DuplicateState:
			notes = append(notes, f.Message+" "+f.Remedy)
		}
	}
	if failure != "" {
		problems = append(problems, failure+" To see the cause and the remedy, run: "+c.advisor().Check())
	}
	return problems, notes
}

// urgency is highest for a controller that deletes VMs.
func urgency(f validate.Finding) int {
	if f.Rule == validate.ControllerRunning {
		return 1
	}
	return 0
}

func isAlwaysAProblem(rule string) bool {
	return rule == validate.ControllerRunning || rule == validate.UnfinishedRepair
}

// explainsFailure reports whether the rule names a cause for which a machine does not come back.
func explainsFailure(rule *validate.Rule) bool {
	isAboutState := rule.Scope == validate.ScopeState && rule.Name != validate.StateSize
	return isAboutState || slices.Contains([]string{validate.MachineNotSaved, validate.LiveMigration, validate.ShootNotSettled}, rule.Name)
}

// expectedFailure says how the running migration will fail to keep every machine, or returns "".
func (c *comparison) expectedFailure() string {
	count := func(fate inspect.Fate) string { return words.Count(len(c.forecast.With(fate)), "machine") }
	has := func(fate inspect.Fate) bool { return len(c.forecast.With(fate)) > 0 }
	hasTooFewReplicas := func(m inspect.MachineForecast) bool { return m.Cause == inspect.CauseTooFewReplicas }
	switch stage := c.Shoot.Stage(); {
	case has(inspect.FateLost) && (stage.UnderWay() || c.Shoot.BoundTo() != ""):
		return "The restore will lose " + count(inspect.FateLost) + ", so act immediately."
	// Until gardenlet begins, machine-controller-manager is still running, and can finish a rollout.
	case !stage.UnderWay():
		return ""
	case slices.ContainsFunc(c.forecast.Machines, hasTooFewReplicas):
		return "The restore will lose machines, so act immediately."
	case has(inspect.FateStuck):
		return "The restore will not finish for " + count(inspect.FateStuck) + "."
	case has(inspect.FateReplaced):
		return "The restore will replace " + count(inspect.FateReplaced) + ", so act immediately."
	default:
		return ""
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

// notesOnControllers names the seeds in which machine-controller-manager could not be looked for.
func (r *Report) notesOnControllers(s *inspect.Snapshot) (notes []string) {
	if gap := s.Gap(inspect.InputOtherSeeds); gap != nil && r.From != "" && r.From != r.Seed {
		notes = append(notes, fmt.Sprintf("It is not known whether machine-controller-manager was removed from %s: %s.",
			r.From, gap.Reason))
	}
	if gap := s.Gap(inspect.InputController); gap != nil && s.Stage().InDestination() {
		notes = append(notes, fmt.Sprintf("It is not known whether machine-controller-manager is running in %s: %s.", r.Seed, gap.Reason))
	}
	return notes
}
