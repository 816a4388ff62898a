package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Outcome is the part of a result that decides the exit code.
type Outcome struct {
	// Found means differences, findings, or something left to do.
	Found    bool
	Warnings []string
	// Errors are the parts of the work that could not be done.
	Errors []error
}

// GetOutcome returns the Outcome of any result that embeds one.
func (o *Outcome) GetOutcome() Outcome { return *o }

// Warn adds a warning.
func (o *Outcome) Warn(format string, args ...any) {
	o.Warnings = append(o.Warnings, fmt.Sprintf(format, args...))
}

// Fail records err unless it is nil.
func (o *Outcome) Fail(err error) {
	if err != nil {
		o.Errors = append(o.Errors, err)
	}
}

// FailOnGaps records the reads that have failed.
func (o *Outcome) FailOnGaps(gaps []inspect.Gap) {
	for _, gap := range gaps {
		if gap.Failed {
			o.Fail(&GapError{Gap: gap})
		}
	}
}

// DescribeError returns an error as one line for the user.
func DescribeError(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	// cobra's suggestions come on several lines.
	return strings.Join(strings.Fields(err.Error()), " ")
}

// DescribeErrors returns each error once, however many shoots share it.
func (o *Outcome) DescribeErrors() []string {
	texts := []string{}
	for _, err := range o.Errors {
		if text := DescribeError(err); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
