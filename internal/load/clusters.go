package load

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Clusters reads the cluster of the current context and, if that is a garden, its seeds.
type Clusters struct {
	current *kube.Client
	access  *SeedAccess
	// isSeed says that current is a seed, so that there is no garden to read.
	isSeed bool
}

// parallelSeeds bounds the seeds that are read at once, and with them the pages in memory.
const parallelSeeds = 8

// Connect finds out whether the current context is a garden or a seed.
func Connect(ctx context.Context, config *rest.Config, access *SeedAccess) (*Clusters, error) {
	current, err := kube.New("the cluster of the current context", config)
	if err != nil {
		return nil, err
	}
	c := &Clusters{current: current, access: access}
	isGarden, err := current.Serves(ctx, kube.Shoots)
	if err == nil && !isGarden {
		c.isSeed, err = current.Serves(ctx, kube.Clusters)
	}
	switch {
	case err != nil:
		return nil, err
	case isGarden:
		current.Name = "the garden"
	case c.isSeed:
		current.Name = "the seed"
	default:
		return nil, errors.New("the current context is neither a garden nor a seed: choose one with --context, or read files with -f")
	}
	return c, nil
}

// Garden returns the garden, or nil if the current context is a seed.
func (c *Clusters) Garden() *kube.Client {
	if c.isSeed {
		return nil
	}
	return c.current
}

// Seed returns the seed that holds the shoot's machines.
func (c *Clusters) Seed(ctx context.Context, s *inspect.Snapshot) (*kube.Client, error) {
	if c.isSeed {
		return c.current, nil
	}
	return c.access.client(ctx, c.current, seedRole{name: s.SeedName(), hosting: true})
}

// HasWayInto reports whether a flag, a context or a ManagedSeed will lead to the seed once it holds the shoot.
func (c *Clusters) HasWayInto(ctx context.Context, seed string) bool {
	_, err := c.access.client(ctx, c.current, seedRole{name: seed, hosting: true})
	return err == nil
}

// Snapshots reads each kind once per cluster, however many shoots match.
func (c *Clusters) Snapshots(ctx context.Context, query snapshot.Query) ([]*inspect.Snapshot, error) {
	read := c.fromGardenInOneStage
	if c.isSeed {
		read = c.fromSeed
	}
	snapshots, err := read(ctx, &query)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	var decoding errgroup.Group
	decoding.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range snapshots {
		for _, input := range slices.Concat(seedInputs, []inspect.Input{inspect.InputShootState, inspect.InputBastions, inspect.InputOtherSeeds}) {
			if !query.Wants(input) {
				snapshot.Skip(s, "it was not asked for", input)
			} else if c.isSeed && input == inspect.InputOtherSeeds {
				snapshot.Skip(s, contextIsSeed, input)
			}
		}
		decoding.Go(func() error {
			s.DecodeCopies()
			return nil
		})
	}
	_ = decoding.Wait()
	// A Node is deleted before its Machine, so one that is listed after the Machines is no leftover of a deletion.
	if query.Wants(inspect.InputNodes) {
		c.readNodes(ctx, snapshots)
	}
	for _, s := range snapshots {
		slices.SortFunc(s.Gaps, func(a, b inspect.Gap) int { return cmp.Compare(a.Input, b.Input) })
	}
	snapshot.Sort(snapshots)
	return snapshots, ctx.Err()
}

// SeedNames lists the garden's Seeds.
func (c *Clusters) SeedNames(ctx context.Context) []string {
	names, _ := kube.List(ctx, c.current, kube.Seeds, kube.Query{}, func(data []byte) (*string, error) { return new(apijson.KeyOf(data).Name), nil })
	return words.Map(names, func(name *string) string { return *name })
}
