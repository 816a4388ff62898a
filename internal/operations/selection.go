package operations

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Selection says which shoots the user means. Fields that the user has not set are empty.
type Selection struct {
	Namespace, Name string
	AllNamespaces   bool
	Seed            string
	Labels          labels.Selector
}

// Many reports whether the user has asked for a set of shoots, however many there turn out to be.
func (s Selection) Many() bool {
	return s.Name == "" && (s.AllNamespaces || s.Seed != "" || s.Labels != nil)
}

func (e *Env) query(s Selection, inputs ...inspect.Input) snapshot.Query {
	query := snapshot.Query{Namespace: s.Namespace, Name: s.Name, Seed: s.Seed, Labels: s.Labels, Inputs: inputs, Progress: e.Progress}
	if s.Namespace == "" && !s.AllNamespaces && s.Seed == "" {
		query.Namespace = e.Namespace
	}
	return query
}

// List returns the selected shoots with nothing but their Shoot and Seed.
func List(ctx context.Context, env *Env, selection Selection) ([]*inspect.Snapshot, error) {
	return env.Loader.Snapshots(ctx, env.query(selection))
}

// load reads the selected shoots. Finding none is an error, unless the user asked for a set.
func (e *Env) load(ctx context.Context, s Selection, query snapshot.Query) ([]*inspect.Snapshot, error) {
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

// forecastInputs returns the inputs of the forecast.
func forecastInputs(withNodes bool) []inspect.Input {
	inputs := append(copyInputs(""), inspect.InputController, inspect.InputOtherSeeds)
	if withNodes {
		inputs = append(inputs, inspect.InputNodes)
	}
	return inputs
}
