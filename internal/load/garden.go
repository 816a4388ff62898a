package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// stageRereads bounds how often a read starts over because a migration has gone on to its next stage meanwhile.
const stageRereads = 2

// fromGardenInOneStage makes sure that what was read of a moving shoot belongs to one stage. A Shoot that
// was pending, beside a source seed that has been emptied since, would look like a loss.
func (c *Clusters) fromGardenInOneStage(ctx context.Context, query *snapshot.Query) ([]*inspect.Snapshot, error) {
	for rereads := 0; ; rereads++ {
		snapshots, err := c.fromGarden(ctx, query)
		if err == nil && query.Wants(inspect.InputOtherSeeds) {
			c.readOtherSeeds(ctx, snapshots, query.SourceSeed)
		}
		if err != nil || rereads == stageRereads || len(query.Inputs) == 0 || !c.stageHasChanged(ctx, snapshots, query) {
			return snapshots, err
		}
	}
}

func (c *Clusters) stageHasChanged(ctx context.Context, snapshots []*inspect.Snapshot, query *snapshot.Query) bool {
	moving := map[string]inspect.Stage{}
	for _, s := range snapshots {
		if s.Stage() != inspect.StageIdle {
			moving[s.ID()] = s.Stage()
		}
	}
	if len(moving) == 0 {
		return false
	}
	current, err := c.shoots(ctx, query)
	if err != nil {
		return false
	}
	for _, s := range current {
		if moving[s.ID()] == s.Stage() {
			delete(moving, s.ID())
		}
	}
	return len(moving) > 0
}

func (c *Clusters) fromGarden(ctx context.Context, query *snapshot.Query) ([]*inspect.Snapshot, error) {
	snapshots, err := c.shoots(ctx, query)
	if len(snapshots) == 0 {
		return nil, err
	}
	r := &reading{snapshots: snapshots, mutex: &sync.Mutex{}}
	scope := kube.Query{Namespace: common(snapshots, func(s *inspect.Snapshot) string { return s.Namespace })}

	var seeds []*gardencorev1beta1.Seed
	var seedsErr error
	r.group.Go(func() {
		name := common(snapshots, (*inspect.Snapshot).SeedName)
		seeds, seedsErr = readSome(ctx, c.current, kube.Seeds, kube.Query{}, name, apijson.Parse[gardencorev1beta1.Seed])
		if name != "" && slices.ContainsFunc(snapshots, func(s *inspect.Snapshot) bool { return s.BoundTo() != "" }) {
			// The destinations only refine the answer.
			bound, _ := readSome(ctx, c.current, kube.Seeds, kube.Query{}, common(snapshots, (*inspect.Snapshot).BoundTo), apijson.Parse[gardencorev1beta1.Seed])
			seeds = append(seeds, bound...)
		}
	})
	readShootStates := func() {
		if query.Wants(inspect.InputShootState) {
			r.start(inspect.InputShootState, func() error { return c.readShootStates(ctx, snapshots, scope) })
		}
	}
	// gardenlet saves and then empties the source. Read in the other order, a healthy shoot can look half gone and not saved.
	migrating := slices.ContainsFunc(snapshots, func(s *inspect.Snapshot) bool { return s.Stage() == inspect.StageMigrating })
	if !migrating {
		readShootStates()
	}
	if query.Wants(inspect.InputBastions) {
		r.start(inspect.InputBastions, func() error {
			bastions, err := kube.List(ctx, c.current, kube.Bastions, scope, apijson.Parse[snapshot.Bastion])
			for _, s := range snapshots {
				s.Bastions = snapshot.BastionsOf(s, bastions)
			}
			return err
		})
	}
	c.readSeeds(ctx, r, query)
	if migrating {
		readShootStates()
	}
	r.group.Wait()
	if query.Wants(inspect.InputManagedSeed) {
		c.readManagedSeeds(ctx, snapshots)
	}

	byName := map[string]*gardencorev1beta1.Seed{}
	for _, seed := range seeds {
		byName[seed.Name] = seed
	}
	for _, s := range snapshots {
		// The Cluster's copy of the Seed will do where the garden's cannot be read.
		s.Seed, s.BoundSeed = cmp.Or(byName[s.SeedName()], s.Seed), byName[s.BoundTo()]
		if s.Seed == nil && s.SeedName() != "" && seedsErr != nil {
			fail(s, seedsErr, inspect.InputSeed)
		}
	}
	return snapshots, nil
}

func (c *Clusters) shoots(ctx context.Context, query *snapshot.Query) ([]*inspect.Snapshot, error) {
	list, name := kube.Query{Namespace: query.Namespace}, query.Name
	var fields []string
	if query.Seed != "" {
		fields = append(fields, "status.seedName="+query.Seed)
	}
	if name != "" && query.Namespace == "" {
		fields, name = append(fields, "metadata.name="+name), ""
	}
	if list.Fields = strings.Join(fields, ","); query.Labels != nil {
		list.Labels = query.Labels.String()
	}
	shoots, err := readSome(ctx, c.current, kube.Shoots, list, name, snapshot.ParseShoot)
	if err != nil {
		return nil, err
	}
	var snapshots []*inspect.Snapshot
	for _, shoot := range shoots {
		if s := inspect.NewSnapshot(shoot); query.Matches(s) {
			snapshots = append(snapshots, s)
		}
	}
	switch {
	case len(snapshots) > 0:
	case query.Name != "" && len(shoots) == 0:
		return nil, fmt.Errorf("shoot %q is %w in %s", query.Name, snapshot.ErrNotFound, namespaceName(query.Namespace))
	case query.Name != "":
		return nil, fmt.Errorf("shoot %q does not match --seed or --selector", query.Name)
	case query.Seed != "":
		// An empty seed is a result, and a mistyped one is not.
		if seed, err := c.current.Get(ctx, kube.Seeds.Named("", query.Seed)); seed == nil && err == nil {
			return nil, fmt.Errorf("seed %q is %w", query.Seed, snapshot.ErrNotFound)
		}
	}
	return snapshots, nil
}

func namespaceName(namespace string) string {
	if namespace == "" {
		return "any namespace"
	}
	return fmt.Sprintf("namespace %q", namespace)
}

func (c *Clusters) readShootStates(ctx context.Context, snapshots []*inspect.Snapshot, scope kube.Query) error {
	byShoot := map[snapshot.Key]*inspect.Snapshot{}
	for _, s := range snapshots {
		byShoot[snapshot.Key{Namespace: s.Namespace, Name: s.Name}] = s
	}
	name := ""
	if len(snapshots) == 1 {
		name = snapshots[0].Name
	}
	shootStates, err := readSome(ctx, c.current, kube.ShootStates, scope, name, func(data []byte) (*inspect.ShootState, error) {
		if byShoot[apijson.KeyOf(data)] == nil {
			return nil, nil
		}
		return inspect.ParseShootState(data)
	})
	for _, shootState := range shootStates {
		byShoot[snapshot.Key{Namespace: shootState.Namespace, Name: shootState.Name}].ShootState = shootState
	}
	return err
}

// readManagedSeeds looks only at seeds with a ShootState, whose age is all that depends on the answer.
func (c *Clusters) readManagedSeeds(ctx context.Context, snapshots []*inspect.Snapshot) {
	bySeed := map[string][]*inspect.Snapshot{}
	for _, s := range snapshots {
		if s.ShootState != nil && s.SeedName() != "" {
			bySeed[s.SeedName()] = append(bySeed[s.SeedName()], s)
		}
	}
	var seeds errgroup.Group
	seeds.SetLimit(parallelSeeds)
	for seed, hosted := range bySeed {
		seeds.Go(func() error {
			// Like gardenlet, take a seed for unmanaged if this cannot be read.
			managed, _ := c.current.Get(ctx, kube.ManagedSeeds.Named(v1beta1constants.GardenNamespace, seed))
			for _, s := range hosted {
				s.ManagedSeed = managed != nil
			}
			return nil
		})
	}
	_ = seeds.Wait()
}

// readSeeds reads the seeds side by side. One that fails leaves gaps in its own shoots only.
func (c *Clusters) readSeeds(ctx context.Context, r *reading, query *snapshot.Query) {
	if !slices.ContainsFunc(seedInputs, query.Wants) {
		return
	}
	bySeed := map[string][]*inspect.Snapshot{}
	for _, s := range r.snapshots {
		switch {
		case s.SelfHosted() && len(r.snapshots) > 1:
			r.lack([]*inspect.Snapshot{s}, "a self-hosted shoot's own cluster is read only when it is named alone", seedInputs...)
		case s.SelfHosted() || (s.SeedName() != "" && s.ControlPlaneNamespace != ""):
			bySeed[s.SeedName()] = append(bySeed[s.SeedName()], s)
		}
	}
	var seeds errgroup.Group
	seeds.SetLimit(parallelSeeds)
	done := 0
	progress := func(n int) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if done += n; query.Progress != nil {
			query.Progress(done, len(r.snapshots))
		}
	}
	progress(0)
	for name, snapshots := range bySeed {
		seeds.Go(func() error {
			defer progress(len(snapshots))
			seed, err := c.Seed(ctx, snapshots[0])
			switch {
			case name == "" && errors.Is(err, errNoAccess):
				r.lack(snapshots, err.Error(), seedInputs...)
			case err != nil:
				r.fail(snapshots, err, wantedSeedInputs(query)...)
			default:
				newSeedReading(seed, snapshots, r.mutex).run(ctx, query, true)
			}
			return nil
		})
	}
	_ = seeds.Wait()
}
