package migrate

import (
	"context"
	"slices"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// warnOfUnusedDestination says why one of several seeds gets no shoots. For a single one, the blocked shoots say so.
func (r *run) warnOfUnusedDestination(d *inspect.Destination) {
	if len(r.To) == 1 || r.Plan != nil || d.Seed == nil {
		return
	}
	if problems := slices.Concat(seedProblems(d.Seed, true), d.Failures); len(problems) > 0 {
		r.warn("%s is not chosen as a destination: %s", d.Name, problems[0])
	}
}

// warnOfSeeds warns of what no check can rule out for a move of the shoot to that destination.
func (r *run) warnOfSeeds(s *inspect.Snapshot, d *inspect.Destination) {
	if d.SeedUnknown != "" {
		r.warn("the destination was not checked: %s", d.SeedUnknown)
	} else if d.BindingUnknown != "" {
		r.warn("it is not known whether the garden accepts the bindings: %s", d.BindingUnknown)
	}
	source := s.Seed
	if source == nil {
		return
	}
	if settings := source.Spec.Settings; r.Seed != "" && source.DeletionTimestamp == nil &&
		(settings == nil || settings.Scheduling == nil || settings.Scheduling.Visible) {
		r.warn("%s still takes new shoots: set spec.settings.scheduling.visible to false in the seedConfig of its gardenlet, "+
			"which resets the Seed at each start", source.Name)
	}
	if d.Seed != nil && d.Seed.Spec.Provider.Type != source.Spec.Provider.Type {
		r.warn("%s runs on %s, and %s on %s: make sure that %[3]s can reach the backup bucket of %[1]s, and that the nodes can reach %[3]s",
			source.Name, source.Spec.Provider.Type, d.Name, d.Seed.Spec.Provider.Type)
	}
}

// warnOfOtherMigrations names the shoots that are moving to a destination and that this run does not follow. An
// earlier run may have bound them with another folder.
func (r *run) warnOfOtherMigrations(ctx context.Context) {
	if r.env.Access == nil || r.Seed == "" {
		return
	}
	known := currentSeeds(r.moves)
	for _, seed := range r.To {
		shoots, _ := cluster.Loader{Access: r.env.Access}.ShootsOn(ctx, seed)
		var others []string
		for _, shoot := range shoots {
			s := inspect.NewSnapshot(shoot)
			if _, isKnown := known[source.KeyOf(s)]; !isKnown && s.Stage().InDestination() && s.SeedName() == seed {
				others = append(others, s.ID())
			}
		}
		slices.Sort(others)
		if len(others) > 0 {
			r.warn("%s is restoring %s that the folder %s does not know, and that this run does not verify: %s",
				seed, words.Count(len(others), "shoot"), r.Folder.Path, words.List(others, 3))
		}
	}
}

// warnOfNewShoots names the shoots that have come to the seed during the run.
func (r *run) warnOfNewShoots(ctx context.Context) {
	if r.Seed == "" || !r.IsGroup() || ctx.Err() != nil {
		return
	}
	shoots, _ := r.env.List(ctx, r.Selection)
	known := currentSeeds(r.moves)
	shoots = slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool {
		_, isKnown := known[source.KeyOf(s)]
		return isKnown
	})
	if len(shoots) > 0 {
		r.warn("%s has got %s since this run began: %s; run the command again",
			r.Seed, words.Count(len(shoots), "new shoot"), words.List(words.Map(shoots, (*inspect.Snapshot).ID), 3))
	}
}
