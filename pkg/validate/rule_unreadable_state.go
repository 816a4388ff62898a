package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unreadableState = Rule{
	Name: UnreadableState, Scope: ScopeState, Severity: "error; warning for a copy that no restore will read",
	Summary:     "A copy cannot be decoded.",
	Cause:       "The stored value was cut short or edited by hand: its base64, gzip or JSON is damaged, or a field has the wrong type.",
	Consequence: "The restore fails on every retry, after the source control plane is gone.",
	Remedy:      "Put an export back with repair --from-export. On an idle shoot, the next backup replaces a damaged one.",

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
			severity: Error, about: r.about(c), objects: []string{r.holder(c.Source)},
			what: "A copy cannot be decoded", detail: fmt.Sprintf("%s: %v", c.Source, c.Err),
			effect: "The restore would fail on every retry.",
			remedy: "Put an export back", command: r.command("repair", "--from-export", "FILE"),
		}
		switch {
		case c.PastLimit():
			h.about, h.effect = "", "Gardener has no such limit, so nothing is known about what its restore would do."
			h.remedy, h.command = "Find out what wrote a state of this size.", ""
		case c == r.backup:
			h.demoteToBackup()
			h.remedy, h.command = "Wait for the next backup, which replaces it.", ""
		case c.Source != inspect.SourceShootState && !r.Gardenlet().Behaviour().ReadsWorker:
			h.severity, h.effect = Warning, "This gardenlet's restore does not read it."
			h.remedy, h.command = "Find out from the provider extension whether this is its own state.", ""
		case c.Source != inspect.SourceShootState:
			h.about = aboutRestore
		}
		r.report(h)
	}
}
