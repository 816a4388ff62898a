package load

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/clusters"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// candidateTimeout keeps a seed that may be unrelated to the shoot from delaying the answer.
const candidateTimeout = 5 * time.Second

// readOtherSeeds looks for each shoot's machine-controller-manager in the seeds that do not hold the shoot.
func (b *batch) readOtherSeeds(ctx context.Context) error {
	// After the hand-over no object names the source seed, so any configured seed may be it.
	configured := sync.OnceValue(func() []string {
		return slices.DeleteFunc(Loader{b.access}.SeedNames(ctx), func(seed string) bool { return !b.access.IsConfigured(seed) })
	})
	parallel.ForEach(b.shoots, parallel.Requests, func(s *inspect.Snapshot) {
		source := ""
		if b.query.SourceSeed != nil {
			source = b.query.SourceSeed(s)
		}
		switch {
		case source != "" && source != s.SeedName():
			b.readSourceSeed(ctx, s, source)
		case s.Stage() == inspect.StageMigrating:
			b.readCandidateSeeds(ctx, s, []string{s.BoundTo()})
		case s.Stage().InDestination():
			b.readCandidateSeeds(ctx, s, slices.DeleteFunc(slices.Clone(configured()), func(seed string) bool { return seed == s.SeedName() }))
		}
	})
	return nil
}

// readSourceSeed records a failed read as a failure, unless the seed has been deleted, cannot be
// reached with the user's flags or cannot be verified.
func (b *batch) readSourceSeed(ctx context.Context, s *inspect.Snapshot, seed string) {
	runs, err := b.controllerRunsIn(ctx, s, seed)
	if runs {
		s.ControllersElsewhere = []string{seed}
	}
	if err == nil {
		return
	}
	object, getErr := b.access.Garden.Get(ctx, kube.Seeds.Named("", seed))
	isDeleted := object == nil && getErr == nil
	if isDeleted || clusters.IsNoAccess(err) || clusters.IsUnverified(err) {
		b.with(s).skip(err.Error(), inspect.InputOtherSeeds)
		return
	}
	b.with(s).fail(fmt.Errorf("machine-controller-manager may still run in the source seed: %w", err), inspect.InputOtherSeeds)
}

// readCandidateSeeds records a failed read as skipped.
func (b *batch) readCandidateSeeds(ctx context.Context, s *inspect.Snapshot, seeds []string) {
	if len(seeds) == 0 {
		b.with(s).skip("no other seed was read; an export names the source seed (--against)", inspect.InputOtherSeeds)
	}
	ctx, cancel := context.WithTimeout(ctx, candidateTimeout)
	defer cancel()
	runs := make([]bool, len(seeds))
	errs := make([]error, len(seeds))
	var group sync.WaitGroup
	for i, seed := range seeds {
		group.Go(func() { runs[i], errs[i] = b.controllerRunsIn(ctx, s, seed) })
	}
	group.Wait()
	for i, seed := range seeds {
		if errs[i] != nil {
			b.with(s).skip(errs[i].Error(), inspect.InputOtherSeeds)
		} else if runs[i] {
			s.ControllersElsewhere = append(s.ControllersElsewhere, seed)
		}
	}
}

func (b *batch) controllerRunsIn(ctx context.Context, s *inspect.Snapshot, name string) (bool, error) {
	seed, err := b.access.OtherSeed(ctx, name)
	if err != nil {
		return false, err
	}
	ref := kube.Deployments.Named(s.ControlPlaneNamespace, v1beta1constants.DeploymentNameMachineControllerManager)
	controller, err := kube.Read(ctx, seed.Client, ref, snapshot.ParseController)
	if err != nil {
		return false, err
	}
	if !controller.Running() {
		return false, seed.Unverified
	}
	// If this were the shoot's own seed, the user would be told to stop the only controller.
	cluster, _ := kube.Read(ctx, seed.Client, kube.Clusters.Named("", s.ControlPlaneNamespace), clusters.ParseClusterSeed)
	if err := seed.CheckCluster(cluster); err != nil {
		return false, err
	}
	return true, nil
}
