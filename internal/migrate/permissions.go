package migrate

import (
	"context"
	"fmt"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// checkRepairPermissions only warns in a plan, which someone else may apply. It asks each cluster until that has answered.
func (r *run) checkRepairPermissions(ctx context.Context, s *inspect.Snapshot, to string) error {
	if !r.Repair {
		return nil
	}
	ask := func(place string, lacks func() ([]kube.Permission, error)) error {
		if known, isKnown := r.repairPermissions[place]; isKnown {
			return known
		}
		lacking, err := lacks()
		if err != nil {
			return fmt.Errorf("it is not known whether you may repair in %s: %w", place, err)
		}
		if len(lacking) > 0 {
			err = fmt.Errorf("--repair needs the role machinestate-repairer in %s, to %s",
				place, words.List(words.Map(lacking, kube.Permission.String), 3))
		}
		r.repairPermissions[place] = err
		return err
	}
	access := r.env.Access
	err := ask("the garden's namespace "+s.Namespace, func() ([]kube.Permission, error) {
		return status.LacksToRepairInGarden(ctx, access.Garden, s.Namespace)
	})
	for _, seed := range []string{s.SeedName(), to} {
		if err == nil {
			err = ask("seed "+seed, func() ([]kube.Permission, error) { return status.LacksToRepairInSeed(ctx, access, seed) })
		}
	}
	if err != nil && !r.Apply {
		r.warn("%v", err)
		return nil
	}
	return err
}
