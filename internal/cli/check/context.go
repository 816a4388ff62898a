package check

import (
	"fmt"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// LastError is an error that the Shoot or the Worker records, without anything that looks like a secret.
type LastError struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Override is an annotation that currently disables one of the webhook's rules.
type Override struct {
	// Kind is the kind of the annotated object.
	Kind    string    `json:"kind"`
	Rule    string    `json:"rule"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
}

func lastErrors(s *inspect.Snapshot) (found []LastError) {
	for _, text := range s.ShootErrors() {
		found = append(found, LastError{"Shoot", text})
	}
	for _, text := range s.WorkerErrors() {
		found = append(found, LastError{"Worker", text})
	}
	return found
}

func activeOverrides(s *inspect.Snapshot, now time.Time) (overrides []Override) {
	add := func(kind string, holder inspect.Meta) {
		if o := admission.ActiveOverride(holder, now); o != nil {
			overrides = append(overrides, Override{kind, o.Rule, o.Reason, o.Expires})
		}
	}
	if s.Shoot != nil {
		add("Shoot", inspect.Meta{Override: s.Shoot.Annotations[inspect.AnnotationOverride]})
	}
	if s.ShootState != nil {
		add("ShootState", s.ShootState.Meta)
	}
	if s.Worker != nil {
		add("Worker", s.Worker.Meta)
	}
	return overrides
}

func printErrorsAndOverrides(p *output.Printer, item *Item) {
	if len(item.LastErrors)+len(item.Overrides) > 0 {
		p.Blank()
	}
	for _, e := range item.LastErrors {
		p.Paragraph(output.Yellow.Text("Last error: "), e.Kind+": "+e.Message)
	}
	for _, o := range item.Overrides {
		p.Paragraph(output.Yellow.Text("Override: "), fmt.Sprintf("an annotation on the %s disables the webhook rule %s until %s: %s",
			o.Kind, o.Rule, o.Expires.Format(time.RFC3339), o.Reason))
	}
}

func describeFates(counts validate.MachineCounts) string {
	var tally words.Tally
	tally.Add(counts.Lost, "lost")
	tally.Add(counts.Replaced, "replaced")
	tally.Add(counts.Stuck, "stuck")
	tally.Add(counts.Unknown, "unknown")
	tally.Add(counts.ComeBack-counts.AtRisk, "restored")
	tally.Add(counts.AtRisk, "restored but at risk")
	tally.Add(counts.Gone, "without a VM")
	return tally.String()
}
