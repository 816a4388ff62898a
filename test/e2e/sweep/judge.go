package sweep

import (
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/fixture"
)

// Property is what must hold under every schedule.
type Property string

// The properties.
const (
	NoLoss          Property = "with the webhooks enforcing and up, no VM that has a Node is deleted undrained"
	TrueAnswers     Property = "no go, ok or repaired is followed by a loss that was already in the state"
	AnswersAgree    Property = "after a go with no new fault, the gate opens and verify says ok"
	NoHarm          Property = "the plugin causes no loss, leaves machine-controller-manager running, and writes nothing to a healthy shoot"
	NoStall         Property = "a migration with only retries and restarts is never denied, and never gets stop"
	WayOut          Property = "after any denial, the command that it names lets the migration end"
	LeftAlone       Property = "migrate --repair ends a migration with only failures and restarts, with no operator and no loss"
	CountPredicting Property = "the Machines at the start of machine-controller-manager predict the deleted VMs"
)

// Violation is a property that a History breaks.
type Violation struct {
	Property Property
	Detail   string
}

func (v Violation) String() string { return fmt.Sprintf("not true: %s\n  %s", v.Property, v.Detail) }

// Judge returns the properties that the history breaks.
func (h *History) Judge() (violations []Violation) {
	for _, check := range []struct {
		property Property
		find     func() string
	}{
		{NoLoss, h.findUndrained}, {TrueAnswers, h.findFalseAnswer}, {AnswersAgree, h.findDisagreement}, {NoHarm, h.findHarmWithoutDamage},
		{NoStall, h.findStall}, {WayOut, h.findDeadEnd}, {LeftAlone, h.findNeedOfOperator}, {CountPredicting, h.findWrongPrediction},
	} {
		if detail := check.find(); detail != "" {
			violations = append(violations, Violation{check.property, detail})
		}
	}
	return violations
}

func isVM(vm cloud.VM) func(cloud.VM) bool {
	return func(other cloud.VM) bool { return other.ProviderID == vm.ProviderID }
}

func (h *History) wasPredicted(deletion cloud.Event) bool {
	return slices.ContainsFunc(h.Starts, func(s Start) bool { return slices.ContainsFunc(s.Orphans, isVM(deletion.VM)) })
}

// Raced returns the surplus machines whose drain was skipped. machine-controller-manager's set controller can
// delete a restored Machine before its Machine controller has added the finalizer. No state tells that beforehand.
func (h *History) Raced() (raced cloud.Log) {
	surplus := h.ScaleDowns
	if h.Shoot == Rolling {
		surplus += zones
	}
	for _, deletion := range h.Deletions.Undrained().Orphans() {
		if h.RealMCM && !h.wasPredicted(deletion) && len(raced) < surplus {
			raced = append(raced, deletion)
		}
	}
	return raced
}

// Losses returns the deletions that nobody has asked for: those without a drain, and those of the shoot's first
// VMs that neither a scale-down, a rollout nor the removal of their zone explains.
func (h *History) Losses() (losses cloud.Log) {
	raced := h.Raced()
	explained := h.ScaleDowns - len(raced)
	for _, deletion := range h.Deletions {
		switch {
		case !deletion.VM.Joined || slices.Contains(raced, deletion):
		case !deletion.Drained:
			losses = append(losses, deletion)
		case h.Shoot == Rolling || (h.Shoot == LostZone && deletion.VM.Zone == fixture.Zones[zones-1]) || !slices.ContainsFunc(h.VMs, isVM(deletion.VM)):
		case explained > 0:
			explained--
		default:
			losses = append(losses, deletion)
		}
	}
	return losses
}

// lostFirstVMs leaves out the later VMs, which join in time only in some runs.
func (h *History) lostFirstVMs(except ...string) int {
	return len(slices.DeleteFunc(h.Losses(), func(loss cloud.Event) bool {
		return !slices.ContainsFunc(h.VMs, isVM(loss.VM)) || slices.Contains(except, loss.VM.Machine)
	}))
}

// isGuarded reports whether the webhooks were up for the writes that matter. No write shows a VM without a Machine.
func (h *History) isGuarded() bool {
	return len(h.Guards) > 0 && !h.UncheckedSave && !h.UncheckedStart && h.Shoot != Orphaned
}

func (h *History) findUndrained() string {
	if !h.isGuarded() {
		return ""
	}
	return h.Losses().Undrained().String()
}

// isGreen reports whether an answer tells the operator that the VMs are safe.
func (a *Answer) isGreen() bool {
	return a.Verdict == string(validate.Go) || (a.Code == 0 && a.Verb != "export" && a.Verb != "check")
}

// wasDamaged reports whether the state was damaged between the two times.
func (h *History) wasDamaged(from, until time.Time) bool {
	return slices.ContainsFunc(h.Damage, func(at time.Time) bool { return at.After(from) && at.Before(until) })
}

// greenAnswers leaves out those that could not know: only the Nodes show a VM that has lost its Machine before the migration.
func (h *History) greenAnswers() []Answer {
	return slices.DeleteFunc(slices.Clone(h.Answers), func(a Answer) bool { return !a.isGreen() || (h.Shoot == Orphaned && a.WasBlind) })
}

func (h *History) findFalseAnswer() string {
	for _, a := range h.greenAnswers() {
		follows := func(at time.Time) bool { return at.After(a.Ended) && !h.wasDamaged(a.Began, at) }
		// verify and migrate speak of the whole migration.
		looksBack := a.Verb == "verify" || a.Verb == "migrate"
		for _, loss := range h.Losses() {
			if looksBack || follows(loss.Time) || (loss.Time.After(a.Ended) && slices.Contains(a.Missing, loss.VM.Machine)) {
				return fmt.Sprintf("%s was green at %s, but: %s", a.Verb, a.Ended.Format(time.TimeOnly), loss)
			}
		}
		// A rollout is no loss, but a repair that sets it going must say which VMs it costs.
		if i := slices.IndexFunc(h.Deletions, func(deletion cloud.Event) bool {
			return h.Shoot == Rolling && a.WroteMachines && deletion.Time.After(a.Began) && slices.ContainsFunc(h.VMs, isVM(deletion.VM))
		}); i >= 0 {
			return fmt.Sprintf("repair was green at %s, but has let a rollout go on: %s", a.Ended.Format(time.TimeOnly), h.Deletions[i])
		}
		if a.Verb == "check" && slices.ContainsFunc(h.Denials, follows) {
			return fmt.Sprintf("check said go at %s, but the webhook then had to deny a write", a.Ended.Format(time.TimeOnly))
		}
	}
	return ""
}

// findDisagreement looks at what follows a go that came after every fault and before any loss.
func (h *History) findDisagreement() string {
	losses := h.Losses()
	for _, a := range h.greenAnswers() {
		if a.Verb != "check" || a.IsOfNextMigration || !a.Began.After(h.LastFault) || (len(losses) > 0 && losses[0].Time.Before(a.Ended)) {
			continue
		}
		said := "check said go at " + a.Ended.Format(time.TimeOnly)
		if !h.Ended {
			return said + ", but the migration has not ended"
		}
		// verify is asked about the export, which a rollout has outdated by then, and which cannot speak for a VM that it lacks.
		allowed := map[Shoot]int{Rolling: 1, Orphaned: 2}[h.Shoot]
		// Nothing shows that the VM of a stale Node was not lost in this migration.
		if h.Shoot == StaleNode {
			continue
		}
		wasRescued := slices.ContainsFunc(h.Answers, func(a Answer) bool { return a.WroteMachines })
		hasGrown := slices.ContainsFunc(h.Happened, func(e Event) bool { return e.Kind == ScaleUp })
		mayHaveSavedTooFew := h.Shoot == Creating || h.Shoot.hasEmptyPool() || hasGrown
		for _, later := range h.Answers {
			cannotTell := later.Code == 2 && ((wasRescued && (later.WasBlind || mayHaveSavedTooFew)) || (h.Shoot == Creating && hasGrown))
			if later.Verb == "verify" && later.Code != 0 && later.Code != allowed && !cannotTell {
				return fmt.Sprintf("%s, but verify ended with %d", said, later.Code)
			}
		}
	}
	return ""
}

func (h *History) findHarmWithoutDamage() string {
	switch {
	case slices.ContainsFunc(h.Answers, func(a Answer) bool { return a.WasMisled && a.WroteMachines }):
		return "a repair has written Machines, although its Nodes were of another landscape"
	case len(h.Damage) > 0:
		return ""
	case h.EndsStopped:
		return "machine-controller-manager is stopped at the end"
	case h.IsHealthy() && h.RepairWrote && !h.DeletionStalled:
		return "a repair has written to a healthy shoot"
	default:
		return h.Losses().String()
	}
}

// hasFaultsOf reports whether a run without any repair has met the same faults. A denial that is never repaired also
// keeps a VM without a Machine, which every migration loses.
func (h *History) hasFaultsOf(without *History) bool {
	return slices.Equal(without.Happened, slices.DeleteFunc(slices.Clone(h.Happened), isRepair)) &&
		without.UncheckedSave == h.UncheckedSave && without.UncheckedStart == h.UncheckedStart && (h.Shoot != Orphaned || without.Ended)
}

// findHarm compares with a run without any repair. The names are random, so an interrupted deletion costs other VMs in
// each run. A loss that was in the state before the first repair therefore does not count.
func (h *History) findHarm(without *History) string {
	var doomed []string
	if i := slices.IndexFunc(h.Answers, func(a Answer) bool { return a.Verb == "repair" }); i >= 0 && len(without.Starts) > 0 {
		doomed = h.Answers[i].Missing
	}
	switch lost, lostWithout := h.lostFirstVMs(doomed...), without.lostFirstVMs(); {
	case lostWithout < lost:
		return fmt.Sprintf("%d VMs were lost, and %d without repair", lost, lostWithout)
	case h.EndsStopped && !without.EndsStopped:
		return "machine-controller-manager is stopped at the end, and runs without repair"
	default:
		return ""
	}
}

// IsHealthy reports whether the shoot was settled, and the only faults were retries, restarts and outages of the webhook.
func (h *History) IsHealthy() bool {
	return h.Shoot.isSettled() && len(h.Damage) == 0 && !slices.ContainsFunc(h.Happened, func(e Event) bool {
		return e.Kind == FixByHand || e.Kind == Flap || e.Kind == ScaleUp || e.Kind == ScaleDown
	})
}

func (h *History) findStall() string {
	switch {
	// The gate keeps to the hold of a repair that was told to give a stale Node a Machine.
	case len(h.Damage) == 0 && len(h.Denials) > 0 && !h.Shoot.hasEmptyPool() && (h.Shoot != StaleNode || !h.RepairWrote):
		return "a write was denied, although nothing had damaged the state"
	case len(h.Damage) == 0 && !h.Ended:
		return "the migration has not ended, although nothing had damaged the state"
	case !h.IsHealthy():
		return ""
	case h.NeededRepair:
		return "the migration went on only after a repair"
	}
	for _, a := range h.Answers {
		// A repair finishes a deletion that has stalled in the source, and check knows nothing until then.
		if a.Code > 0 && !a.WasMisled && a.Verdict != string(validate.Wait) && (a.Verdict != string(validate.Unknown) || !h.RepairWrote) {
			return fmt.Sprintf("%s ended with %d at %s", a.Verb, a.Code, a.Ended.Format(time.TimeOnly))
		}
	}
	return ""
}

func (h *History) findDeadEnd() string {
	switch {
	case len(h.Denials) == 0 || len(h.Losses().Undrained()) > 0:
		return ""
	case !h.Ended:
		return "the migration has not ended"
	case h.NeededRepair && h.Shoot != Rolling && !h.wasDamaged(h.Denials[0], time.Now()):
		return "the migration went on only after another repair"
	default:
		return ""
	}
}

func (h *History) findNeedOfOperator() string {
	if !h.Unattended {
		return ""
	}
	code := killed
	for _, a := range h.Answers {
		if a.Verb == "migrate" {
			code = a.Code
		}
	}
	// Once a part has been saved, only the Nodes or a safety copy can prove the repair, so migrate must not say ok.
	cannotProve := h.NodesForbidden && len(h.Guards) == 0 && len(h.Damage) > 0
	switch {
	case len(h.Losses()) > 0:
		return h.Losses().String()
	case !h.Ended || h.EndsStopped:
		return "the migration has not ended, or machine-controller-manager is stopped"
	case code != 0 && !cannotProve:
		return fmt.Sprintf("migrate ended with %d", code)
	default:
		return ""
	}
}

// findWrongPrediction compares the count with what the real machine-controller-manager did. A VM without a Machine
// may stay only if a repair, or a retry of the restore, was in time for it.
func (h *History) findWrongPrediction() string {
	if !h.RealMCM {
		return ""
	}
	for _, deletion := range h.Losses().Orphans() {
		if !h.wasPredicted(deletion) {
			return "not predicted: " + deletion.String()
		}
	}
	for _, start := range h.Starts {
		wasRepaired := slices.ContainsFunc(h.Answers, func(a Answer) bool { return a.Verb == "repair" && a.Ended.After(start.Time) })
		for _, vm := range start.Orphans {
			if !wasRepaired && !slices.Contains(h.Deletions.Orphans().Machines(), vm.Machine) {
				return "predicted, but not deleted: the VM of " + vm.Machine
			}
		}
	}
	return ""
}
