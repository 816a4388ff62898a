package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unreadableState = Rule{
	Name: UnreadableState, Scope: ScopeState, Severity: "error; warning for a copy that no restore will read",
	Summary:     "A copy cannot be decoded.",
	Cause:       "The stored value was truncated or edited by hand: its base64, gzip or JSON is damaged, or a field has the wrong type.",
	Consequence: "The restore fails on every retry, after the source control plane has been deleted.",
	Remedy: "Restore the state with repair --from or --from-export; the finding names the best record. For an idle shoot, the " +
		"next backup replaces a damaged backup.",

	check:     checkUnreadableState,
	foldsInto: []string{DuplicateState},
}

func checkUnreadableState(r *run) {
	r.has(inspect.InputShootState, inspect.InputWorker)
	for _, c := range r.Copies {
		if c.Format != inspect.FormatUnreadable {
			continue
		}
		h := hit{
			severity: Error, about: r.about(c), objects: []string{r.holderRef(c.Source)},
			problem: "A copy cannot be decoded", detail: fmt.Sprintf("%s: %v", c.Source, c.Err),
			effect: "The restore would fail on every retry.",
		}
		h.remedy, h.command = r.restoreRemedy()
		switch {
		case c.PastLimit():
			h.about = ""
			h.effect = "Gardener does not have this limit, so the result of its restore is not known."
			h.setRemedy("Find out what wrote a state of this size.")
		case c == r.backup:
			h.downgradeForBackup()
			h.setRemedy("Wait for the next backup, which replaces this copy.")
		case c.Source != inspect.SourceShootState && !r.Gardenlet().Behaviour().ReadsWorker:
			h.severity = Warning
			h.effect = "This gardenlet's restore does not read this copy."
			h.setRemedy("Check whether this is the provider extension's own state.")
		case c.Source != inspect.SourceShootState:
			h.about = aboutRestore
			h.remedy = "Remove this copy"
			h.command = r.Advisor.Repair("")
		}
		r.report(h)
	}
}
