package cli

import (
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
)

// The exit codes besides 0, the same for every verb and output format.
const (
	// exitFound is for differences and findings.
	exitFound = 1
	// exitIncomplete means that part of the work could not be done.
	exitIncomplete = 2
)

// finish prints the warnings and errors, and returns the exit code. err is the command's, and may be nil.
func finish(g *flags.Globals, err error) int {
	c, outcome := g.Console, g.Outcome()
	errs := outcome.Errors
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		errs = append(errs, several.Unwrap()...)
	} else if err != nil {
		errs = append(errs, err)
	}
	if c.Printer != nil {
		if err := c.Printer.Flush(); err != nil {
			errs = append(errs, fmt.Errorf("writing the output: %w", err))
		}
	}
	c.ToStderr(func(p *output.Printer) { printProblems(p, outcome.Warnings, errs) })
	switch {
	case len(errs) > 0:
		return exitIncomplete
	case outcome.Found:
		return exitFound
	default:
		return 0
	}
}

// printProblems prints each text once, however many shoots share its cause.
func printProblems(p *output.Printer, warnings []string, errs []error) {
	printed := map[string]bool{}
	printOnce := func(label, text string) {
		if !printed[text] {
			printed[text] = true
			p.Problem(label, text)
		}
	}
	for _, warning := range warnings {
		printOnce("warning", warning)
	}
	for _, err := range errs {
		printOnce("error", source.DescribeError(err))
		var refusal *planner.RefusalError
		if errors.As(err, &refusal) {
			for _, step := range refusal.Steps {
				p.Step("  - ", step.Text, step.Command)
			}
		}
	}
}
