// Package operations does what the verbs offer: it loads shoots, judges them and writes to clusters and files.
//
// An operation prints nothing. It returns a value with an Outcome, or an error if it has nothing to show.
// One that takes long reports its progress through callbacks.
package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Loader is a set of files, or a garden with its seeds. It is safe for concurrent use.
type Loader interface {
	// Snapshots returns the shoots that match, sorted. What cannot be read about a shoot is in its Gaps.
	Snapshots(ctx context.Context, query source.Query) ([]*inspect.Snapshot, error)
	// Destinations returns what is known about moving each of the shoots to the seed.
	Destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination
	// SeedNames lists the seeds that can be read.
	SeedNames(ctx context.Context) []string
	// SeedShoots returns the names of the ManagedSeeds by their shoots.
	SeedShoots(ctx context.Context) (map[source.Key]string, error)
}

// Env is what an operation works with.
type Env struct {
	Loader Loader
	// Access is nil if Loader reads files.
	Access *kube.Access
	// Namespace is the kubeconfig's, for a selection that names none.
	Namespace string
	Clock     clock.Clock
	// ServerTime, if set, tells the time in place of Clock, which then only paces the polls.
	ServerTime func() time.Time
	// AsOf, if set, is the time for judging ages and timeouts.
	AsOf time.Time
	// Progress, if set, is told how many of the selected shoots have been read.
	Progress func(done, total int)
	// Invocation is repeated by the commands that are printed.
	Invocation advice.Invocation
	// ExportInFiles, if set, returns the path of a shoot's export among the files that Loader reads, or "".
	ExportInFiles func(*inspect.Snapshot) string
}

// InvocationFor returns the Invocation with what it has about that shoot.
func (e *Env) InvocationFor(s *inspect.Snapshot) advice.Invocation {
	in := e.Invocation
	if e.ExportInFiles != nil {
		in.ExportInFiles = e.ExportInFiles(s)
	}
	return in
}

// Advisor words the next steps for a shoot.
func (e *Env) Advisor(s *inspect.Snapshot) advice.Advisor { return e.InvocationFor(s).For(s) }

func (e *Env) now() time.Time {
	switch {
	case !e.AsOf.IsZero():
		return e.AsOf
	case e.ServerTime != nil:
		return e.ServerTime()
	default:
		return e.Clock.Now()
	}
}

// stamp is the time for what is written. Later it is compared with the clusters' own times.
func (e *Env) stamp() time.Time {
	if e.ServerTime != nil {
		return e.ServerTime()
	}
	return e.now()
}

// Outcome is the part of a result that decides the exit code.
type Outcome struct {
	// Found means differences, findings, or something left to do.
	Found    bool
	Warnings []string
	// Errors are the parts of the work that could not be done.
	Errors []error
}

// GetOutcome returns the Outcome of a result that embeds one.
func (o *Outcome) GetOutcome() Outcome { return *o }

func (o *Outcome) warn(format string, args ...any) {
	o.Warnings = append(o.Warnings, fmt.Sprintf(format, args...))
}

// fail records err unless it is nil.
func (o *Outcome) fail(err error) {
	if err != nil {
		o.Errors = append(o.Errors, err)
	}
}

func (o *Outcome) failOnGaps(gaps []inspect.Gap) {
	for _, gap := range gaps {
		if gap.Failed {
			o.fail(&source.GapError{Gap: gap})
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
