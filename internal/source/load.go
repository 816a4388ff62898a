package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// List returns the selected shoots with nothing but their Shoot and Seed.
func (e *Env) List(ctx context.Context, selection Selection) ([]*inspect.Snapshot, error) {
	return e.Loader.Snapshots(ctx, e.Query(selection))
}

// LoadEach is Load for a verb that takes several names. It returns them in the order given. As in kubectl,
// a name that is not found is an error, in the outcome, that does not stop the others.
func (e *Env) LoadEach(ctx context.Context, s Selection, query Query, outcome *Outcome) ([]*inspect.Snapshot, error) {
	if len(s.Names) == 0 {
		return e.Load(ctx, s, query)
	}
	loaded := make([][]*inspect.Snapshot, len(s.Names))
	errs := make([]error, len(s.Names))
	var group errgroup.Group
	group.SetLimit(ParallelRequests)
	for i, name := range s.Names {
		group.Go(func() error {
			one := query
			one.Namespace, one.Name, one.Progress = e.Query(name).Namespace, name.Name, nil
			loaded[i], errs[i] = e.Loader.Snapshots(ctx, one)
			return nil
		})
	}
	_ = group.Wait()
	var shoots []*inspect.Snapshot
	for _, shoot := range slices.Concat(loaded...) {
		if !slices.ContainsFunc(shoots, func(other *inspect.Snapshot) bool { return Compare(shoot, other) == 0 }) {
			shoots = append(shoots, shoot)
		}
	}
	if len(shoots) == 0 || ctx.Err() != nil {
		return nil, errors.Join(append(errs, ctx.Err())...)
	}
	for _, err := range errs {
		outcome.Fail(err)
	}
	return shoots, nil
}

// Load reads the shoots of a set or of one name. Finding none is an error, unless the user asked for a set.
func (e *Env) Load(ctx context.Context, s Selection, query Query) ([]*inspect.Snapshot, error) {
	shoots, err := e.Loader.Snapshots(ctx, query)
	if err == nil && len(shoots) == 0 && !s.Many() {
		return nil, fmt.Errorf("there are no shoots in namespace %q: pass -n garden-PROJECT, or -A", query.Namespace)
	}
	return shoots, err
}

// LoadOne reads the only shoot of the selection.
func (e *Env) LoadOne(ctx context.Context, s Selection, inputs ...inspect.Input) (*inspect.Snapshot, error) {
	shoots, err := e.Load(ctx, s, e.Query(s, inputs...))
	if err != nil {
		return nil, err
	}
	return OnlyShoot(shoots)
}

// fewShoots is the most shoots that LoadKeys reads one by one. That downloads no objects of other shoots, but a check
// of one shoot takes about twenty requests and reads its Nodes, so the limit is below that of a poll.
const fewShoots = 5

// LoadKeys reads those of the shoots that exist. keys is as in Query.Keys.
func (e *Env) LoadKeys(ctx context.Context, keys map[Key]string, query Query) (map[Key]*inspect.Snapshot, error) {
	batches := []map[Key]string{keys}
	if len(keys) <= fewShoots {
		batches, query.Progress = nil, nil
		for key, seed := range keys {
			batches = append(batches, map[Key]string{key: seed})
		}
	}
	loaded := make([][]*inspect.Snapshot, len(batches))
	var group errgroup.Group
	for i, batch := range batches {
		group.Go(func() (err error) {
			query := query
			query.Keys = batch
			if loaded[i], err = e.Loader.Snapshots(ctx, query); errors.Is(err, ErrNotFound) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	shoots := map[Key]*inspect.Snapshot{}
	for _, s := range slices.Concat(loaded...) {
		shoots[KeyOf(s)] = s
	}
	return shoots, nil
}

// OnlyShoot fails unless there is exactly one.
func OnlyShoot(shoots []*inspect.Snapshot) (*inspect.Snapshot, error) {
	if len(shoots) != 1 {
		return nil, fmt.Errorf("%s match, so name one: %s",
			words.Count(len(shoots), "shoot"), words.List(words.Map(shoots, (*inspect.Snapshot).ID), 5))
	}
	return shoots[0], nil
}

// Compare orders shoots by namespace and name.
func Compare(a, b *inspect.Snapshot) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.ControlPlaneNamespace, b.ControlPlaneNamespace))
}
