package migrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// minSurveyInterval is the least time between two looks at the shoots that wait.
const minSurveyInterval = 10 * time.Second

const repairedAtItsTurn = "It is repaired at its turn. "

// checkQuery reads what check --to does.
func (r *run) checkQuery() source.Query {
	return source.CheckQuery(source.Query{SkipSecrets: r.SkipSecrets, Progress: r.env.Progress}, r.Nodes, true)
}

// destinations describes the seed for each shoot as if it were the only one to move there.
func (r *run) destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination {
	destinations := r.env.Loader.Destinations(ctx, shoots, seed)
	var unreachable error
	if r.env.Access != nil && destinations[0].Seed != nil {
		_, unreachable = r.env.Access.HostSeed(ctx, seed)
	}
	bound := len(r.filter(func(m *move) bool { return m.To == seed && !m.BoundAt.IsZero() }))
	for i, shared := range destinations {
		d := *shared
		d.Incoming = 1
		if d.RoomUnknown != "" {
			d.Hosted = bound
		}
		// check does without the destination, but a shoot could not be followed there.
		if unreachable != nil && len(d.Failures) == 0 {
			d.Failures = []string{unreachable.Error()}
		}
		destinations[i] = &d
	}
	return destinations
}

func (r *run) assess(s *inspect.Snapshot, destinations []*inspect.Destination) assessment {
	options := validate.Options{Now: r.env.TimeOfRead(s), Strict: r.Strict, Suppress: r.Suppress.For(s), Advisor: r.env.Advisor(s)}
	a := assess(s, destinations, options, r.FailOn, r.Timing, r.env.NowFor(s))
	if a.IsRepairable && r.Repair && !r.find(s).wasRepairedFirst {
		a.State, a.NeedsRepair, a.Detail, a.Command = Waiting, true, repairedAtItsTurn+a.Detail, ""
	}
	return a
}

// applyAssessment makes a full check the state of the shoot.
func (r *run) applyAssessment(m *move, s *inspect.Snapshot, a assessment) {
	m.set(a.State, a.Detail, a.Command)
	m.From, m.Machines, m.Warnings = s.SeedName(), countMachines(s), a.Warnings
	m.addWarnings(m.repairWarnings...)
	m.UID, m.Guard, m.due = s.Shoot.UID, a.Guard, a.NeedsRepair || a.AwaitsGuard
	m.To, m.bestSeed = a.Destination.Name, a.Destination.Name
	r.outcome.Fail(a.Err)
	if a.State == Blocked && len(r.seedsFor(m.key())) > 1 {
		m.To = ""
	}
	gap := s.Gap(inspect.InputNodes)
	// Without an error, they were not tried.
	if gap == nil || gap.Failed || (gap.Err == nil && r.env.Access != nil) {
		return
	}
	if !r.unreadNodes {
		r.unreadNodes = true
		r.warn("without the Nodes, a VM that has no Machine is not noticed: %s", gap.Reason)
	}
	if len(r.moves) > 1 {
		m.Warnings = append(m.Warnings, "The Nodes were not read.")
	}
}

// unread returns the failed reads that have kept a shoot from a verdict.
func unread(s *inspect.Snapshot, a assessment) (errs []error) {
	if a.Verdict != validate.Unknown {
		return nil
	}
	for _, gap := range s.FailedGaps() {
		errs = append(errs, &source.GapError{Gap: gap})
	}
	for _, reason := range a.Destination.Failures {
		errs = append(errs, errors.New(reason))
	}
	return errs
}

func (r *run) failOnUnread(s *inspect.Snapshot, a assessment) {
	r.outcome.Errors = append(r.outcome.Errors, unread(s, a)...)
}

// survey looks at all waiting shoots together. Only one that no longer waits gets the full check, which takes
// requests of its own.
func (r *run) survey(ctx context.Context) {
	waiting := r.filter(func(m *move) bool { return m.State == Waiting && !m.due })
	start := r.env.Clock.Now()
	if len(waiting) == 0 || !r.hasFreeSlot() || start.Before(r.nextSurvey) {
		return
	}
	shoots, err := r.env.LoadKeys(ctx, currentSeeds(waiting), source.Query{Inputs: source.ForecastInputs(false), Nodes: source.InDoubt})
	r.nextSurvey = r.env.Clock.Now().Add(max(minSurveyInterval, 10*r.env.Clock.Since(start)))
	if err != nil && !kube.IsPermanent(err) {
		return
	}
	for _, m := range waiting {
		m.due = true
		if s := shoots[m.key()]; s != nil && s.Stage().IsIdle() {
			if a := r.assess(s, []*inspect.Destination{nil}); a.State == Waiting && !a.NeedsRepair {
				m.due, m.Detail = false, a.Detail
			}
		}
	}
}

// fullCheck prefers the destination of the plan, and looks at the others only if the shoot cannot or should not go there now.
func (r *run) fullCheck(ctx context.Context, m *move, s *inspect.Snapshot) assessment {
	shoots := []*inspect.Snapshot{s}
	destinations := r.destinations(ctx, shoots, m.To)
	if a := r.assessWithGuard(ctx, s, destinations); a.Verdict == validate.Go && a.State != Blocked && !a.IsLastResort {
		return a
	}
	for _, seed := range slices.DeleteFunc(slices.Clone(r.seedsFor(m.key())), func(seed string) bool { return seed == m.To }) {
		destinations = append(destinations, r.destinations(ctx, shoots, seed)...)
	}
	return r.assessWithGuard(ctx, s, destinations)
}
