package migrate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Guard says what keeps a migration from losing VMs.
type Guard string

// The guards.
const (
	// ByWebhook means that the webhook enforces in the garden and on both seeds.
	ByWebhook Guard = "webhook"
	ByRepair  Guard = "repair"
	// GuardIgnored means that nothing does, and that the user accepts this.
	GuardIgnored Guard = "ignored"
	// NoGuard and GuardUnknown keep the shoot from being bound, except in a plan from files.
	NoGuard      Guard = "none"
	GuardUnknown Guard = "unknown"
)

// Unguarded is the value of --ignore that allows GuardIgnored.
const Unguarded = "unguarded"

const (
	// guardAnswerTime is how long the answer of a cluster is used.
	guardAnswerTime = 5 * time.Second
	// guardPatience outlasts a rollout of the webhook, and the probes after it.
	guardPatience = 2 * time.Minute
)

// clusterGuard is what a run knows of the webhook in the garden or in one seed.
type clusterGuard struct {
	status.Guard
	// name is the cluster's in a message.
	name    string
	askedAt time.Time
	// lostAt is the first of the latest answers that were not yes.
	lostAt                time.Time
	wasGuarded, wasWarned bool
}

// askGuard takes "" for the garden.
func (r *run) askGuard(ctx context.Context, seed string) *clusterGuard {
	g := r.guards[seed]
	if g == nil {
		g = &clusterGuard{name: "seed " + seed}
		if r.guards[seed] = g; seed == "" {
			g.name = kube.GardenName
		}
	} else if r.env.Clock.Since(g.askedAt) < guardAnswerTime {
		return g
	}
	g.Guard = status.AskGuard(ctx, r.env, seed)
	g.askedAt = r.env.Clock.Now()
	if g.Guarded == probe.Yes {
		g.wasGuarded, g.lostAt = true, time.Time{}
	} else if g.lostAt.IsZero() {
		g.lostAt = g.askedAt
	}
	return g
}

func (g *clusterGuard) mayReturn() bool {
	return (g.wasGuarded || g.Gap.IsTemporary) && g.askedAt.Sub(g.lostAt) < guardPatience
}

func (g *clusterGuard) describe() string {
	if g.Guarded == probe.No {
		return "The webhook does not guard " + g.name + ". " + g.Gap.Message
	}
	return "It is not known whether the webhook guards " + g.name + ". " + g.Gap.Message
}

// protection is what guards the move of one shoot to one seed.
type protection struct {
	guard Guard
	// hole is the cluster in which the webhook is not known to enforce, or nil.
	hole *clusterGuard
	// mayNotRepair is why the user cannot repair the shoot, although they have asked for that.
	mayNotRepair error
}

func (p protection) allowsBinding() bool {
	return (p.hole == nil || p.guard == ByRepair || p.guard == GuardIgnored) && p.mayNotRepair == nil
}

func (r *run) protectionOf(ctx context.Context, s *inspect.Snapshot, to string) protection {
	p := protection{guard: GuardUnknown}
	if r.env.Access != nil {
		p.guard, p.mayNotRepair = ByWebhook, r.checkRepairPermissions(ctx, s, to)
		for _, seed := range []string{"", s.SeedName(), to} {
			switch g := r.askGuard(ctx, seed); {
			case g.Guarded == probe.No && p.guard != NoGuard:
				p.guard, p.hole = NoGuard, g
			case g.Guarded == probe.Unknown && p.hole == nil:
				p.guard, p.hole = GuardUnknown, g
			}
		}
	}
	switch {
	case p.guard == ByWebhook:
	case r.Repair:
		p.guard = ByRepair
	case r.IgnoreUnguarded:
		p.guard = GuardIgnored
	}
	return p
}

// assessWithGuard is assess that prefers the destinations to which the move is guarded, and keeps a shoot from any other.
func (r *run) assessWithGuard(ctx context.Context, s *inspect.Snapshot, destinations []*inspect.Destination) assessment {
	var guarded []*inspect.Destination
	for _, d := range destinations {
		if len(destinations) > 1 && len(d.Failures) == 0 && r.protectionOf(ctx, s, d.Name).allowsBinding() {
			guarded = append(guarded, d)
		}
	}
	a := assessment{State: Blocked}
	if len(guarded) > 0 && len(guarded) < len(destinations) {
		a = r.assess(s, guarded)
	}
	if a.State == Blocked {
		a = r.assess(s, destinations)
	}
	p := r.protectionOf(ctx, s, a.Destination.Name)
	a.Guard = p.guard
	switch {
	case a.State == Blocked:
	case p.mayNotRepair != nil && !kube.IsPermanent(p.mayNotRepair):
		a.State, a.Detail, a.NeedsRepair, a.Outage = Waiting, fmt.Sprintf("Retrying: %v.", p.mayNotRepair), false, p.mayNotRepair
	case p.mayNotRepair != nil:
		a.State, a.Detail, a.Err = Blocked, fmt.Sprintf("It is not bound, because %v.", p.mayNotRepair), p.mayNotRepair
	case p.allowsBinding():
		r.warnOfHole(p)
	case p.hole.mayReturn():
		a.State, a.Detail, a.NeedsRepair, a.AwaitsGuard = Waiting, p.hole.describe(), false, true
	default:
		a.State, a.Command = Blocked, r.env.Advisor(s).Status(s.SeedName(), a.Destination.Name)
		a.Detail = p.hole.describe() + " To move the shoot all the same, pass --repair or --ignore " + Unguarded + "."
	}
	return a
}

func (r *run) warnOfHole(p protection) {
	switch {
	case p.guard == GuardUnknown:
		r.warn("files do not show whether the webhook guards the garden and the seeds, which --apply requires")
	case p.hole != nil && !p.hole.wasWarned:
		p.hole.wasWarned = true
		text := strings.TrimSuffix(p.hole.describe(), ".")
		r.warn("%s", strings.ToLower(text[:1])+text[1:])
	}
}
