package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// guessTimeout keeps a seed that may have nothing to do with the shoot from holding the answer up.
const guessTimeout = 5 * time.Second

// readOtherSeeds looks for each shoot's machine-controller-manager in the seeds that do not hold the shoot.
func (c *Clusters) readOtherSeeds(ctx context.Context, snapshots []*inspect.Snapshot, sourceOf func(*inspect.Snapshot) string) {
	// After the hand-over no object names the source seed, so any seed that the user has a way into may be it.
	configured := sync.OnceValue(func() []string {
		return slices.DeleteFunc(c.SeedNames(ctx), func(seed string) bool { return !c.access.isConfigured(seed) })
	})
	var shoots errgroup.Group
	shoots.SetLimit(parallelShoots)
	for _, s := range snapshots {
		source := ""
		if sourceOf != nil {
			source = sourceOf(s)
		}
		shoots.Go(func() error {
			switch {
			case source != "" && source != s.SeedName():
				c.readSourceSeed(ctx, s, source)
			case s.Stage() == inspect.StageMigrating:
				c.guessSeeds(ctx, s, []string{s.BoundTo()})
			case s.Stage().InDestination():
				c.guessSeeds(ctx, s, slices.DeleteFunc(slices.Clone(configured()), func(seed string) bool { return seed == s.SeedName() }))
			}
			return nil
		})
	}
	_ = shoots.Wait()
}

// readSourceSeed needs an answer, unless there is no way into the seed or it has been deleted.
func (c *Clusters) readSourceSeed(ctx context.Context, s *inspect.Snapshot, seed string) {
	runs, err := c.controllerRunsIn(ctx, s, seed)
	if runs {
		s.ControllersElsewhere = []string{seed}
	}
	if err == nil {
		return
	}
	if object, getErr := c.current.Get(ctx, kube.Seeds.Named("", seed)); errors.Is(err, errNoAccess) || (object == nil && getErr == nil) {
		snapshot.Skip(s, err.Error(), inspect.InputOtherSeeds)
		return
	}
	fail(s, fmt.Errorf("machine-controller-manager may still run in the source seed: %w", err), inspect.InputOtherSeeds)
}

func (c *Clusters) guessSeeds(ctx context.Context, s *inspect.Snapshot, seeds []string) {
	if len(seeds) == 0 {
		snapshot.Skip(s, "no other seed was read; an export names the source seed (--against)", inspect.InputOtherSeeds)
	}
	runs, errs := make([]bool, len(seeds)), make([]error, len(seeds))
	ctx, cancel := context.WithTimeout(ctx, guessTimeout)
	defer cancel()
	var reads sync.WaitGroup
	for i, seed := range seeds {
		reads.Go(func() { runs[i], errs[i] = c.controllerRunsIn(ctx, s, seed) })
	}
	reads.Wait()
	for i, seed := range seeds {
		if errs[i] != nil {
			snapshot.Skip(s, errs[i].Error(), inspect.InputOtherSeeds)
		} else if runs[i] {
			s.ControllersElsewhere = append(s.ControllersElsewhere, seed)
		}
	}
}

func (c *Clusters) controllerRunsIn(ctx context.Context, s *inspect.Snapshot, seed string) (bool, error) {
	other, err := c.access.client(ctx, c.current, seedRole{name: seed})
	if err != nil {
		return false, err
	}
	controller, err := kube.Read(ctx, other, kube.Deployments.Named(s.ControlPlaneNamespace, v1beta1constants.DeploymentNameMachineControllerManager), snapshot.ParseController)
	if !controller.Running() {
		return false, err
	}
	// A context that leads to the shoot's own seed would have the user stop the only controller.
	cluster, _ := kube.Read(ctx, other, kube.Clusters.Named("", s.ControlPlaneNamespace), parseClusterSeed)
	if cluster != nil && cluster.Seed != nil && cluster.Seed.Name == s.SeedName() {
		return false, fmt.Errorf("the way into seed %s leads to seed %s", seed, s.SeedName())
	}
	return true, nil
}
