package diff

import (
	"cmp"
	"fmt"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Comparison is the result of diff, and what it prints as JSON.
type Comparison struct {
	Left    Side             `json:"left,omitzero"`
	Right   Side             `json:"right,omitzero"`
	Changes []inspect.Change `json:"changes"`
	// ControlPlaneNamespace is removed from the front of names in the summary.
	ControlPlaneNamespace string `json:"-"`
}

// Side is one operand of diff.
type Side struct {
	Source inspect.Source `json:"source"`
	// File is set if the operand was a path.
	File     string         `json:"file,omitempty"`
	Format   inspect.Format `json:"format"`
	Machines int            `json:"machines"`
}

// newSide describes a copy.
func newSide(c *inspect.Copy, file string) Side {
	return Side{Source: c.Source, File: file, Format: c.Format, Machines: len(c.State.Machines)}
}

func (s Side) name() string { return cmp.Or(s.File, string(s.Source)) }

func (s Side) String() string {
	if s.File != "" {
		return fmt.Sprintf("%s (%s, %s)", s.File, s.Source, words.Count(s.Machines, "machine"))
	}
	return fmt.Sprintf("%s (%s)", s.Source, words.Count(s.Machines, "machine"))
}

// printSummary writes a comparison, with the most important changes first.
func printSummary(p *output.Printer, c *Comparison) {
	p.Styled(output.Red, "--- %s", c.Left)
	p.Styled(output.Green, "+++ %s", c.Right)
	if len(c.Changes) == 0 {
		p.Line("No differences.")
	}
	p.Changes(c.Changes, c.ControlPlaneNamespace, "")
}
