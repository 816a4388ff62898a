package validate

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
)

// hit is what a rule reports. Hits with the same texts merge into one Finding.
type hit struct {
	severity  Severity
	transient bool
	// The message reads "problem: detail. effect". effect is a sentence that says what a migration would do.
	problem, detail, effect string
	// remedy is a sentence, or the text that introduces command.
	remedy, command string
	objects         []string
	// about names the deployment or copy that is affected. A hit without it is never folded.
	about string
	// unknownReason is a clause that says what is not known, although the forecast is clean. The remedy settles it.
	unknownReason string

	rule   *Rule
	folded []string
}

// setRemedy replaces the remedy with a sentence that has no command.
func (h *hit) setRemedy(sentence string) {
	h.remedy = sentence
	h.command = ""
}

// fold drops each hit that is caused by another hit about the same thing, unless the cause is less severe.
func fold(hits []*hit) []*hit {
	type key struct{ rule, about string }
	worst := map[key]*hit{}
	for _, h := range hits {
		k := key{h.rule.Name, h.about}
		if h.about != "" && (worst[k] == nil || !worst[k].severity.AtLeast(h.severity)) {
			worst[k] = h
		}
	}
	causeOf := func(h *hit) *hit {
		for _, rule := range h.rule.foldsInto {
			if cause := worst[key{rule, h.about}]; cause != nil && cause.severity.AtLeast(h.severity) {
				return cause
			}
		}
		return nil
	}
	var kept []*hit
	for _, h := range hits {
		root := h
		for cause := causeOf(root); cause != nil; cause = causeOf(root) {
			root = cause
		}
		if root == h {
			kept = append(kept, h)
		} else {
			root.folded = append(root.folded, h.rule.Name)
		}
	}
	return kept
}

const detailsShown = 3

func merge(hits []*hit) []Finding {
	type key struct {
		rule, problem, effect, remedy string
		severity                      Severity
		transient                     bool
	}
	var order []key
	groups := map[key][]*hit{}
	for _, h := range hits {
		k := key{h.rule.Name, h.problem, h.effect, h.remedy, h.severity, h.transient}
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], h)
	}

	findings := make([]Finding, 0, len(order))
	for _, k := range order {
		f := Finding{
			Rule: k.rule, Severity: k.severity, Transient: k.transient, Message: k.problem, Remedy: k.remedy,
			Command: groups[k][0].command, Objects: []string{},
		}
		var details []string
		seen := map[string]bool{"": true}
		for _, h := range groups[k] {
			if !seen[h.detail] {
				seen[h.detail] = true
				details = append(details, h.detail)
			}
			f.Objects = append(f.Objects, h.objects...)
			f.Folded = append(f.Folded, h.folded...)
		}
		if len(details) > 0 {
			f.Message += ": " + words.Join(details, "; ", detailsShown)
		}
		f.Message += ". " + k.effect
		if f.Command != "" {
			f.Remedy += ": " + f.Command
		}
		slices.Sort(f.Objects)
		slices.Sort(f.Folded)
		f.Objects = slices.Compact(f.Objects)
		f.Folded = slices.Compact(f.Folded)
		findings = append(findings, f)
	}
	return findings
}
