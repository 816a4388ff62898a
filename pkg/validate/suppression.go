package validate

import (
	"path"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Suppression hides a rule's findings for the shoots whose NAME or NAMESPACE/NAME matches the glob.
type Suppression struct{ Rule, Glob string }

// Suppressions are those of a set of shoots.
type Suppressions []Suppression

// For returns the value of Options.Suppress for one shoot.
func (all Suppressions) For(s *inspect.Snapshot) (rules []string) {
	for _, suppression := range all {
		matchesName, _ := path.Match(suppression.Glob, s.Name)
		matchesID, _ := path.Match(suppression.Glob, s.ID())
		if matchesName || matchesID {
			rules = append(rules, suppression.Rule)
		}
	}
	return rules
}
