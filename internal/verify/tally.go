package verify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Text returns the fate in words.
func (f Fate) Text() string { return strings.ReplaceAll(string(f), "-", " ") }

// Tally counts the machines by their fate. For the result Unknown it returns the reason.
func (r *Report) Tally() string {
	if r.Result == Unknown {
		return r.Unknown
	}
	var counts words.Tally
	for _, fate := range Fates {
		counts.Add(r.Counts[fate], fate.Text())
	}
	if len(r.Problems) > 0 {
		counts = append(counts, words.Count(len(r.Problems), "problem"))
	}
	tally := cmp.Or(counts.String(), "no machines")
	if len(r.Unsettled) == 0 {
		return tally
	}
	if r.Result == Unfinished {
		tally += " so far"
	}
	return tally + "; " + strings.Join(r.Unsettled, ", ")
}

// ID returns the shoot as namespace/name, or the name alone if the namespace is not known.
func (r *Report) ID() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// Affected returns the machines that fail the verification.
func (r *Report) Affected() (machines []Machine) {
	for _, m := range r.Machines {
		if m.Fate.Bad() {
			machines = append(machines, m)
		}
	}
	return machines
}

// String describes the result in one line.
func (m Machine) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s  %s  %s  %s", cmp.Or(m.Name, "Node "+m.Node), m.Fate.Text(), m.ProviderID, m.Detail))
}
