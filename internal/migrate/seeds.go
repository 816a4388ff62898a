package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// watchSeeds stops the bindings if a seed turns unhealthy, or is so while a shoot moves from it or to it. A
// destination that was never healthy is only not chosen.
func (r *run) watchSeeds(ctx context.Context) {
	if !slices.ContainsFunc(r.moves, (*move).isOpen) {
		return
	}
	inUse := map[string]bool{}
	for _, seed := range r.To {
		inUse[seed] = false
	}
	for _, m := range r.filter((*move).isOpen) {
		for _, seed := range []string{m.From, m.To} {
			inUse[seed] = inUse[seed] || m.isFollowed()
		}
	}
	delete(inUse, "")
	for _, name := range slices.Sorted(maps.Keys(inUse)) {
		seed, err := kube.Read(ctx, r.env.Access.Garden, kube.Seeds.Named("", name), apijson.Parse[gardencorev1beta1.Seed])
		if err != nil {
			r.gardenFailed(ctx, err)
			return
		}
		problems := seedProblems(seed, slices.Contains(r.To, name))
		if len(problems) == 0 {
			r.wasHealthy[name] = true
		} else if r.wasHealthy[name] || inUse[name] {
			reason := fmt.Sprintf("seed %s is unhealthy (%s)", name, strings.Join(problems, ", "))
			r.stop(reason)
			if r.stopped != reason {
				r.warn("%s", reason)
			}
		}
	}
}

func seedProblems(seed *gardencorev1beta1.Seed, isDestination bool) []string {
	switch {
	case seed == nil:
		return []string{"it no longer exists"}
	case isDestination:
		return append(inspect.SeedReadinessProblems(seed), inspect.SeedBackupProblems(seed)...)
	default:
		return inspect.SeedSourceProblems(seed)
	}
}

// checkHostedSeed makes the shoot of a seed wait while that seed takes part in a migration. Its API server is
// about to be down for minutes.
func (r *run) checkHostedSeed(ctx context.Context, seed string) (State, string) {
	shoots, err := cluster.Loader{Access: r.env.Access}.ShootsOn(ctx, seed)
	if err != nil {
		r.outcome.Fail(err)
		return Blocked, fmt.Sprintf("It is the seed %s, and it is not known whether a shoot is moving from or to that: %v.", seed, err)
	}
	moving := slices.DeleteFunc(shoots, func(shoot *gardencorev1beta1.Shoot) bool { return inspect.StageOf(shoot).IsIdle() })
	if len(moving) > 0 {
		return Waiting, fmt.Sprintf("It is the seed %s, which is the source or the destination of %s.",
			seed, words.Count(len(moving), "migration"))
	}
	return Ready, ""
}
