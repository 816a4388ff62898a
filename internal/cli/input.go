package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// selection is the flags that say where to read, and which shoots.
type selection struct {
	files     []string
	recursive bool

	shoot         string
	allNamespaces bool
	seed          string
	selector      string

	// nodes asks for the shoots' Nodes, and sourceSeed names the seed that a shoot has come from.
	nodes      bool
	sourceSeed func(*inspect.Snapshot) string
}

func (s *selection) addFileFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&s.files, "filename", "f", nil, "Read `FILE`, a folder or - instead of clusters; repeatable")
	cmd.Flags().BoolVarP(&s.recursive, "recursive", "R", false, "Read the folders within the folders of -f too")
}

func (a *app) addSelectionFlags(cmd *cobra.Command, s *selection) {
	s.addFileFlags(cmd)
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Select the shoots of all namespaces")
	cmd.Flags().StringVar(&s.seed, "seed", "", "Select every shoot on `SEED`")
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "Select shoots by their labels, as a `SELECTOR` such as team=a")
	completeFlag(cmd, "seed", a.completeSeeds(s))
	cmd.Args, cmd.ValidArgsFunction = atMost(1), a.completeShoots(s)
	cmd.PreRun = func(_ *cobra.Command, args []string) {
		if len(args) > 0 {
			s.shoot = args[0]
		}
	}
}

// many reports whether the user has asked for a set of shoots, however many there turn out to be.
func (s *selection) many() bool {
	return s.shoot == "" && (s.allNamespaces || s.seed != "" || s.selector != "")
}

func (a *app) loader(ctx context.Context, s *selection) (load.Loader, error) {
	if len(s.files) > 0 {
		return a.readFiles(s.recursive, s.files...)
	}
	return a.connect(ctx)
}

func (a *app) readFiles(recursive bool, paths ...string) (*dump.Files, error) {
	return dump.ReadFiles(paths, recursive, a.streams.In)
}

func (a *app) connect(ctx context.Context) (*load.Clusters, error) {
	a.seeds.Loader = a.kube.ToRawKubeConfigLoader()
	// kubectl would go on to try localhost:8080.
	if raw, err := a.seeds.Loader.RawConfig(); err == nil && *a.kube.APIServer+*a.kube.Context+*a.kube.ClusterName+raw.CurrentContext == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, errors.New("no kubeconfig with a current context was found: set KUBECONFIG, pass --context, or read files with -f")
	}
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	a.seeds.Timeout = config.Timeout
	return load.Connect(ctx, config, &a.seeds)
}

func (a *app) query(s *selection, inputs ...inspect.Input) (snapshot.Query, error) {
	q := snapshot.Query{Name: s.shoot, Seed: s.seed, Inputs: inputs, SourceSeed: s.sourceSeed}
	var err error
	if s.selector != "" {
		if q.Labels, err = labels.Parse(s.selector); err != nil {
			return q, fmt.Errorf("--selector %q: %w", s.selector, err)
		}
	}
	switch namespace, name, qualified := strings.Cut(s.shoot, "/"); {
	case qualified && (namespace == "" || name == ""):
		return q, fmt.Errorf("shoot %q is neither NAME nor NAMESPACE/NAME", s.shoot)
	case qualified && namespace != "shoot":
		q.Namespace, q.Name = namespace, name
		return q, nil
	case qualified:
		q.Name = name // As kubectl spells a resource.
	}
	switch {
	case s.allNamespaces:
	case *a.kube.Namespace != "" || s.seed != "" || len(s.files) > 0:
		q.Namespace = *a.kube.Namespace
	default:
		q.Namespace, _, err = a.kube.ToRawKubeConfigLoader().Namespace()
	}
	return q, err
}

// load reads the selected shoots. None at all is an error, unless a set was asked for.
func (a *app) load(ctx context.Context, s *selection, inputs ...inspect.Input) (load.Loader, []*inspect.Snapshot, error) {
	loader, err := a.loader(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	snapshots, err := a.loadFrom(ctx, loader, s, inputs...)
	return loader, snapshots, err
}

func (a *app) loadFrom(ctx context.Context, loader load.Loader, s *selection, inputs ...inspect.Input) ([]*inspect.Snapshot, error) {
	query, err := a.query(s, inputs...)
	if err != nil {
		return nil, err
	}
	progress, finish := a.progressBar("Reading seeds")
	query.Progress = progress
	snapshots, err := loader.Snapshots(ctx, query)
	finish()
	a.warnOfFiles(loader)
	switch {
	case err != nil || len(snapshots) > 0:
	case s.many():
		a.inform("No shoots found.")
	default:
		err = fmt.Errorf("there are no shoots in namespace %q: pass -n garden-PROJECT, or -A", query.Namespace)
	}
	return snapshots, err
}

func (a *app) warnOfFiles(loader load.Loader) {
	if files, ok := loader.(*dump.Files); ok {
		for _, note := range files.Notes {
			a.warn("%s", note)
		}
	}
}

func exactlyOne(snapshots []*inspect.Snapshot, err error) (*inspect.Snapshot, error) {
	if err != nil {
		return nil, err
	}
	if len(snapshots) != 1 {
		return nil, fmt.Errorf("%s match, so name one: %s", words.Count(len(snapshots), "shoot"), words.List(words.Map(snapshots, (*inspect.Snapshot).ID), 5))
	}
	return snapshots[0], nil
}

// inputsFor spares the clusters that a named source does not need.
func inputsFor(from string) []inspect.Input {
	if from == "" {
		return load.CopyInputs
	}
	return []inspect.Input{inspect.Source(from).Input()}
}

// pick returns the named copy, or the default one.
func pick(s *inspect.Snapshot, from string) *inspect.Copy {
	if from == "" {
		return s.DefaultCopy()
	}
	return s.Copy(inspect.Source(from))
}

func absent(s *inspect.Snapshot, from string) error {
	if from == "" {
		return fmt.Errorf("%s has no copy of its machine state: %s, and %s", s.ID(), render.WhyAbsent(s, inspect.SourceLive), render.WhyAbsent(s, inspect.SourceShootState))
	}
	if gap := s.Gap(inspect.Source(from).Input()); gap != nil && gap.Failed {
		return errors.New(gap.Reason)
	}
	return fmt.Errorf("%s has no %s copy: %s", s.ID(), from, render.WhyAbsent(s, inspect.Source(from)))
}

func unreadable(s *inspect.Snapshot, c *inspect.Copy) error {
	if c.Err == nil {
		return nil
	}
	return fmt.Errorf("the %s copy of %s cannot be decoded: %w", c.Source, s.ID(), c.Err)
}

// partial refuses a live copy that was made from a dump without one of the three kinds.
func partial(s *inspect.Snapshot, c *inspect.Copy) error {
	if gap := s.Gap(inspect.InputObjects); gap != nil && c.Source == inspect.SourceLive && !c.Detached {
		return fmt.Errorf("the live copy of %s is not whole: %s", s.ID(), gap.Reason)
	}
	return nil
}
