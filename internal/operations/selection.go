package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Selection says which shoots the user means. Fields that the user has not set are empty.
type Selection struct {
	Namespace, Name string
	// Names has a Selection for each shoot if several are named. Name is then empty.
	Names         []Selection
	AllNamespaces bool
	Seed          string
	Labels        labels.Selector
}

// IsSet reports whether the user has asked for a set of shoots, however many there turn out to be.
func (s Selection) IsSet() bool {
	return len(s.named()) == 0 && (s.AllNamespaces || s.Seed != "" || s.Labels != nil)
}

// Many reports whether the user has asked for a set, or has named several shoots.
func (s Selection) Many() bool { return s.IsSet() || len(s.Names) > 0 }

// named returns a Selection for each shoot that is named.
func (s Selection) named() []Selection {
	if s.Name != "" {
		return []Selection{s}
	}
	return s.Names
}

func (e *Env) query(s Selection, inputs ...inspect.Input) source.Query {
	query := source.Query{Namespace: s.Namespace, Name: s.Name, Seed: s.Seed, Labels: s.Labels, Inputs: inputs, Progress: e.Progress}
	if s.Namespace == "" && !s.AllNamespaces && s.Seed == "" {
		query.Namespace = e.Namespace
	}
	return query
}

// List returns the selected shoots with nothing but their Shoot and Seed.
func List(ctx context.Context, env *Env, selection Selection) ([]*inspect.Snapshot, error) {
	return env.Loader.Snapshots(ctx, env.query(selection))
}

// load is Env.load for an operation that takes several names. It returns them in the order given. As in kubectl,
// a name that is not found is an error that does not stop the others.
func (o *Outcome) load(ctx context.Context, env *Env, s Selection, query source.Query) ([]*inspect.Snapshot, error) {
	if len(s.Names) == 0 {
		return env.load(ctx, s, query)
	}
	loaded := make([][]*inspect.Snapshot, len(s.Names))
	errs := make([]error, len(s.Names))
	var group errgroup.Group
	group.SetLimit(source.ParallelRequests)
	for i, name := range s.Names {
		group.Go(func() error {
			one := query
			one.Namespace, one.Name, one.Progress = env.query(name).Namespace, name.Name, nil
			loaded[i], errs[i] = env.Loader.Snapshots(ctx, one)
			return nil
		})
	}
	_ = group.Wait()
	var shoots []*inspect.Snapshot
	for _, shoot := range slices.Concat(loaded...) {
		if !slices.ContainsFunc(shoots, func(other *inspect.Snapshot) bool { return source.Compare(shoot, other) == 0 }) {
			shoots = append(shoots, shoot)
		}
	}
	if len(shoots) == 0 || ctx.Err() != nil {
		return nil, errors.Join(append(errs, ctx.Err())...)
	}
	for _, err := range errs {
		o.fail(err)
	}
	return shoots, nil
}

// load reads the shoots of a set or of one name. Finding none is an error, unless the user asked for a set.
func (e *Env) load(ctx context.Context, s Selection, query source.Query) ([]*inspect.Snapshot, error) {
	shoots, err := e.Loader.Snapshots(ctx, query)
	if err == nil && len(shoots) == 0 && !s.Many() {
		return nil, fmt.Errorf("there are no shoots in namespace %q: pass -n garden-PROJECT, or -A", query.Namespace)
	}
	return shoots, err
}

func (e *Env) loadOne(ctx context.Context, s Selection, inputs ...inspect.Input) (*inspect.Snapshot, error) {
	shoots, err := e.load(ctx, s, e.query(s, inputs...))
	if err != nil {
		return nil, err
	}
	return onlyShoot(shoots)
}

// fewShoots is the most shoots that loadKeys reads one by one. That downloads no objects of other shoots.
const fewShoots = 5

// loadKeys reads the shoots of Query.Keys that exist.
func (e *Env) loadKeys(ctx context.Context, keys map[source.Key]string, query source.Query) (map[source.Key]*inspect.Snapshot, error) {
	batches := []map[source.Key]string{keys}
	if len(keys) <= fewShoots {
		batches, query.Progress = nil, nil
		for key, seed := range keys {
			batches = append(batches, map[source.Key]string{key: seed})
		}
	}
	loaded := make([][]*inspect.Snapshot, len(batches))
	var group errgroup.Group
	for i, batch := range batches {
		group.Go(func() (err error) {
			query := query
			query.Keys = batch
			if loaded[i], err = e.Loader.Snapshots(ctx, query); errors.Is(err, source.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	shoots := map[source.Key]*inspect.Snapshot{}
	for _, s := range slices.Concat(loaded...) {
		shoots[source.KeyOf(s)] = s
	}
	return shoots, nil
}

func onlyShoot(shoots []*inspect.Snapshot) (*inspect.Snapshot, error) {
	if len(shoots) != 1 {
		return nil, fmt.Errorf("%s match, so name one: %s", words.Count(len(shoots), "shoot"), words.List(words.Map(shoots, (*inspect.Snapshot).ID), 5))
	}
	return shoots[0], nil
}

// copyInputs returns the inputs that hold the copy from that source, or all copies if the source is empty.
func copyInputs(from inspect.Source) []inspect.Input {
	if from != "" {
		return []inspect.Input{from.Input()}
	}
	return []inspect.Input{inspect.InputShootState, inspect.InputWorker, inspect.InputObjects}
}

// forecastInputs returns the inputs that a forecast requires.
func forecastInputs(withNodes bool) []inspect.Input {
	inputs := append(copyInputs(""), inspect.InputController, inspect.InputOtherSeeds, inspect.InputFiles)
	if withNodes {
		inputs = append(inputs, inspect.InputNodes)
	}
	return inputs
}
