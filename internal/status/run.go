// Package status finds out whether the garden and the seeds are guarded, and what the user may do there. It
// changes nothing.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
)

// Options say which clusters to ask.
type Options struct {
	// Seeds are all if it is empty.
	Seeds []string
	// Namespace limits the question of the user's permissions in the garden to one project.
	Namespace string
	// Timeout is for each cluster.
	Timeout time.Duration
}

// Result has the garden's row, and then the seeds' by name.
type Result struct {
	source.Outcome
	Rows []*Row
}

const gardenName = "garden"

// Run asks all clusters at once. One that is known not to be guarded outranks any that cannot be told.
func Run(ctx context.Context, env *source.Env, o Options) (*Result, error) {
	if env.Access.Garden == nil && len(o.Seeds) > 0 {
		return nil, errors.New("the current context is a seed: leave out SEED, or choose the garden with --context")
	}
	if env.Access.HasUnnamedSeed() && len(o.Seeds) != 1 {
		return nil, errors.New("--seed-context and --seed-kubeconfig need SEED=, unless you name one seed")
	}
	a := &asker{env: env, Options: o}
	var garden *Row
	var group sync.WaitGroup
	group.Go(func() { garden = a.inTime(ctx, gardenName, probe.Garden, a.garden) })
	seeds, err := a.seeds(ctx)
	group.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	for _, seed := range seeds {
		limitByGarden(seed, garden)
	}
	result := &Result{Rows: append([]*Row{garden}, seeds...)}
	var unknown []string
	for _, row := range result.Rows {
		row.Guarded = guardedWith(row.Gaps)
		result.Found = result.Found || row.Guarded == probe.No
		if row.Guarded == probe.Unknown {
			unknown = append(unknown, row.Name)
		}
	}
	switch {
	case result.Found && err != nil:
		result.Warn("%v", err)
	case err != nil:
		result.Fail(err)
	case !result.Found && len(unknown) > 0:
		result.Fail(fmt.Errorf("it is not known whether these are guarded: %s", words.List(unknown, 5)))
	}
	return result, nil
}

// asker fills the rows of one run.
type asker struct {
	env *source.Env
	Options
	skipsPermissions bool
}

// seeds returns an error if it is not known which seeds there are.
func (a *asker) seeds(ctx context.Context) ([]*Row, error) {
	if a.env.Access.Garden == nil {
		return []*Row{a.inTime(ctx, a.env.Invocation.SeedContext, probe.Seed, a.currentSeed)}, nil
	}
	names := slices.Clone(a.Seeds)
	if len(names) == 0 {
		listing, cancel := context.WithTimeout(ctx, a.Timeout)
		defer cancel()
		objects, err := listMetadata(listing, a.env.Access.Garden, kube.Seeds, "")
		if err != nil {
			return nil, fmt.Errorf("no seed was asked: %w", err)
		}
		names = words.Map(objects, nameOf)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	rows := make([]*Row, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { rows[i] = a.inTime(ctx, name, probe.Seed, a.seed) })
	}
	group.Wait()
	return rows, nil
}

// inTime returns the row that fill has filled. It does not wait for a credential plugin, which no context ends.
func (a *asker) inTime(ctx context.Context, name string, role probe.Role, fill func(context.Context, *Row) error) *Row {
	// The grace lets a request that has timed out say so itself.
	const grace = time.Second
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	filled := make(chan *Row, 1)
	go func() {
		row := newRow(name, role)
		if err := fill(ctx, row); err != nil {
			row.Gaps = append(row.Gaps, unread(err))
		}
		filled <- row
	}()
	select {
	case row := <-filled:
		return row
	case <-time.After(a.Timeout + grace):
		row := newRow(name, role)
		row.add(Unknown, "The credentials for "+name+" did not come in time.", "Log in to that cluster, and ask again.")
		return row
	}
}

func (a *asker) garden(ctx context.Context, row *Row) error {
	garden := a.env.Access.Garden
	if garden == nil {
		row.add(Unknown, "The current context is a seed, so the garden was not asked.", "Choose the garden with --context.")
		return nil
	}
	a.ask(ctx, row, garden, gardenTasks(garden, a.Namespace))
	return nil
}

func (a *asker) seed(ctx context.Context, row *Row) error {
	access := a.env.Access
	object, err := kube.Read(ctx, access.Garden, kube.Seeds.Named("", row.Name), apijson.Parse[gardencorev1beta1.Seed])
	if err != nil {
		return err
	}
	if object == nil {
		row.add(Unknown, "The garden has no such Seed.", "Check the name with kubectl get seeds.")
		return nil
	}
	row.GardenletVersion = gardenletVersion(object)
	// Run has made sure that a flag without SEED= is for this seed.
	seed, err := access.HostSeed(ctx, row.Name)
	if err != nil {
		return err
	}
	a.ask(ctx, row, seed.Client, seedTasks(seed, access.Garden))
	if seed.Unverified != nil {
		// What was found may be true of another cluster.
		row.Webhook = uniformWebhook(row.Role, probe.Unknown)
		row.Gaps = []Gap{{
			Effect: Unknown, Message: sentence(seed.Unverified.Error()),
			Remedy: "Let gardenlet set the Seed's cluster identity, and bind machinestate-reader in the seed to read it there.",
		}}
	}
	return nil
}

// currentSeed takes the seed's name and version from a Cluster, since there is no garden to ask.
func (a *asker) currentSeed(ctx context.Context, row *Row) error {
	seed := a.env.Access.CurrentSeed
	clusters, _, _ := kube.ListEach(ctx, seed.Client, kube.Clusters, kube.Query{Limit: 2}, kube.ParseClusterSeed)
	for _, cluster := range clusters {
		if cluster.Seed != nil {
			row.Name, row.GardenletVersion = cluster.Seed.Name, gardenletVersion(cluster.Seed)
		}
	}
	row.Name = cmp.Or(row.Name, "seed")
	a.ask(ctx, row, seed.Client, seedTasks(seed, nil))
	return nil
}

func gardenletVersion(seed *gardencorev1beta1.Seed) string {
	if seed.Status.Gardener == nil {
		return ""
	}
	return seed.Status.Gardener.Version
}

// ask reads a cluster's webhook and the user's permissions side by side.
func (a *asker) ask(ctx context.Context, row *Row, cluster *kube.Client, tasks []task) {
	var permissionGaps []Gap
	var group sync.WaitGroup
	if !a.skipsPermissions {
		group.Go(func() { row.Permissions, permissionGaps = askPermissions(ctx, tasks) })
	}
	found := a.findWebhook(ctx, cluster, row)
	group.Wait()
	row.Webhook, row.Gaps, row.Reachable = found.Webhook, append(row.Gaps, found.gaps...), found.answered
	if row.Reachable {
		row.Gaps = append(row.Gaps, permissionGaps...)
	}
}
