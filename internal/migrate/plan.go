package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// plan gives each shoot its state, its destination and its place in the order.
func (r *run) plan(ctx context.Context, selected []*inspect.Snapshot) error {
	unbound, err := r.resumeAll(ctx, selected)
	if err != nil {
		return err
	}
	r.warnOfPassedDeadline()
	// Planning takes a while, and a restore that is under way may need its alarm now.
	r.poll(ctx)
	unbound = slices.DeleteFunc(unbound, func(m *move) bool { return !m.isQueued() })
	err = r.planUnbound(ctx, unbound)
	if err == nil || !slices.ContainsFunc(r.moves, (*move).isUnderWay) {
		return err
	}
	r.outcome.Fail(err)
	r.stop("the plan could not be made")
	return nil
}

func (r *run) planUnbound(ctx context.Context, unbound []*move) error {
	query := r.checkQuery()
	if r.Apply {
		// Each shoot's Nodes are read at its turn, and a restore that is under way must not wait for them all.
		query.Nodes = source.InDoubt
	}
	shoots, err := r.env.LoadKeys(ctx, currentSeeds(unbound), query)
	if err != nil {
		return err
	}
	var candidates []*inspect.Snapshot
	for _, m := range unbound {
		if s := shoots[m.key()]; r.isCandidate(m, s) {
			candidates = append(candidates, s)
		}
	}
	if r.IsGroup() {
		sortByRisk(candidates)
	}
	candidates = r.findSeedShoots(ctx, candidates)
	if err := r.assign(ctx, candidates); err != nil {
		return err
	}
	r.sort(candidates)
	r.warnOfOtherMigrations(ctx)
	return ctx.Err()
}

// currentSeeds returns the shoots with the seed that each is bound to.
func currentSeeds(moves []*move) map[source.Key]string {
	keys := map[source.Key]string{}
	for _, m := range moves {
		keys[m.key()] = m.From
		if m.isFollowed() {
			keys[m.key()] = m.To
		}
	}
	return keys
}

func (r *run) find(s *inspect.Snapshot) *move {
	return r.moves[slices.IndexFunc(r.moves, func(m *move) bool { return m.key() == source.KeyOf(s) })]
}

// findSeedShoots marks the shoots that are seeds. It returns the candidates with those at the end, or without
// them unless they are named.
func (r *run) findSeedShoots(ctx context.Context, candidates []*inspect.Snapshot) []*inspect.Snapshot {
	mayBeSeeds := r.filter(func(m *move) bool { return m.Namespace == v1beta1constants.GardenNamespace && m.isOpen() })
	if len(mayBeSeeds) == 0 {
		return candidates
	}
	seeds, err := r.env.Loader.SeedShoots(ctx)
	r.outcome.Fail(err)
	for _, m := range mayBeSeeds {
		m.hostedSeed = seeds[m.key()]
		switch {
		case !m.isQueued():
		case err != nil:
			m.set(Blocked, fmt.Sprintf("It is not known whether it is a seed: %v.", err), "")
		case m.hostedSeed != "" && r.IsGroup():
			m.set(Blocked, fmt.Sprintf("It is the seed %s, so it moves only when it is named.", m.hostedSeed), "")
		}
	}
	var ordinary, last []*inspect.Snapshot
	for _, s := range candidates {
		switch m := r.find(s); {
		case !m.isQueued():
		case m.hostedSeed == "":
			ordinary = append(ordinary, s)
		default:
			last = append(last, s)
		}
	}
	return append(ordinary, last...)
}

// assign chooses the destinations in the order of the shoots, and counts the room that each takes.
func (r *run) assign(ctx context.Context, shoots []*inspect.Snapshot) error {
	if len(shoots) == 0 {
		return nil
	}
	bySeed := make([][]*inspect.Destination, len(r.To))
	for i, seed := range r.To {
		bySeed[i] = r.destinations(ctx, shoots, seed)
		d := bySeed[i][0]
		if d.Seed == nil && d.SeedUnknown == "" {
			return fmt.Errorf("seed %q is %w", seed, source.ErrNotFound)
		}
		r.warnOfUnusedDestination(d)
	}
	assigned := map[string]int{}
	for i, s := range shoots {
		var destinations []*inspect.Destination
		m := r.find(s)
		for j, all := range bySeed {
			if d := all[i]; slices.Contains(r.seedsFor(m.key()), r.To[j]) {
				d.Hosted += assigned[d.Name]
				destinations = append(destinations, d)
			}
		}
		a := r.assessWithGuard(ctx, s, destinations)
		r.applyAssessment(m, s, a)
		r.failOnUnread(s, a)
		m.awaitsTurn = r.Plan != nil && m.State == Blocked && a.Verdict != validate.Unknown && a.Err == nil
		if m.isQueued() {
			assigned[m.To]++
			r.warnOfSeeds(s, a.Destination)
		}
	}
	return nil
}

// sort puts the shoots that are bound first, then the queue in its order, and then those that are blocked. A saved plan
// has its own order for the queue.
func (r *run) sort(queue []*inspect.Snapshot) {
	position := map[source.Key]int{}
	for i, s := range queue {
		position[source.KeyOf(s)] = i
	}
	rank := func(m *move) int {
		switch {
		case !m.BoundAt.IsZero():
			return 0
		case m.State == Blocked:
			return 4
		case m.hostedSeed != "":
			return 3
		case m.State == Waiting && r.Plan == nil:
			return 2
		default:
			return 1
		}
	}
	slices.SortStableFunc(r.moves, func(x, y *move) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), x.BoundAt.Compare(y.BoundAt), cmp.Compare(position[x.key()], position[y.key()]))
	})
}

func sortedKeys[V any](byKey map[source.Key]V) []source.Key {
	return slices.SortedFunc(maps.Keys(byKey), func(x, y source.Key) int { return cmp.Compare(x.String(), y.String()) })
}
