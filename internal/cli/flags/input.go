package flags

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/source"
)

// Input has the flags that say where to read, and which shoots.
type Input struct {
	Files     []string
	Recursive bool

	AllNamespaces bool
	Seed          string
	Selector      string

	Nodes bool
}

// AddFileFlags is for a verb that takes SHOOT arguments.
func (f *Input) AddFileFlags(cmd *cobra.Command, g *Globals) {
	cmd.Flags().StringArrayVarP(&f.Files, "filename", "f", nil,
		"Read `FILE`, a folder, a pattern or - instead of clusters; repeatable, or with commas")
	cmd.Flags().BoolVarP(&f.Recursive, "recursive", "R", false, "Also read the subfolders of the folders of -f")
	cmd.Args = cobra.ArbitraryArgs
	cmd.ValidArgsFunction = CompleteShoots(g, f)
}

// AddSelectionFlags is AddFileFlags for a verb that also takes a set of shoots.
func (f *Input) AddSelectionFlags(cmd *cobra.Command, g *Globals) {
	f.AddFileFlags(cmd, g)
	cmd.Flags().BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "Select the shoots of all namespaces")
	cmd.Flags().StringVar(&f.Seed, "seed", "", "Select every shoot on `SEED`")
	cmd.Flags().StringVarP(&f.Selector, "selector", "l", "", "Select shoots by their labels, as a `SELECTOR` such as team=a")
	Complete(cmd, "seed", CompleteSeeds(g, f))
}

// AddNodeFlags adds the flags for reading the shoots' Nodes.
func (f *Input) AddNodeFlags(cmd *cobra.Command, g *Globals) {
	cmd.Flags().BoolVar(&f.Nodes, "nodes", false,
		"Require the Nodes of every shoot; without it, they are only tried")
	AddShootFlags(cmd, g)
}

// Selection combines the flags with the SHOOT arguments.
func (f *Input) Selection(g *Globals, args []string) (source.Selection, error) {
	s := source.Selection{AllNamespaces: f.AllNamespaces, Seed: f.Seed}
	if !f.AllNamespaces {
		s.Namespace = g.kube.Context.Namespace
	}
	if f.Selector != "" {
		var err error
		if s.Labels, err = labels.Parse(f.Selector); err != nil {
			return s, fmt.Errorf("--selector %q: %w", f.Selector, err)
		}
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && len(f.Files) > 0 && filepath.Ext(arg) != "" {
			return s, fmt.Errorf("%s is a file, not a shoot: quote the pattern of -f, or put commas between the files", arg)
		}
		namespace, name, err := parseShootName(arg)
		if err != nil {
			return s, err
		}
		if name == "" && len(args) > 1 {
			return s, ErrEmptyName
		}
		named := s
		named.Names, named.Namespace, named.Name = nil, cmp.Or(namespace, s.Namespace), name
		s.Names = append(s.Names, named)
	}
	if len(s.Names) == 1 {
		s = s.Names[0]
	}

	switch {
	case g.Clusters.NamesShoot() && len(f.Files) > 0:
		return s, errors.New("with -f no kubeconfig is read: pass that flag to 'kubectl machinestate dump', " +
			"which saves the Nodes too")
	case g.Clusters.NamesShoot() && s.Many():
		return s, errors.New("--shoot-context and --shoot-kubeconfig are for one shoot: name it")
	}
	return s, nil
}

// ValidateWait checks that --wait can work with the input and the timeout.
func (f *Input) ValidateWait(timeout time.Duration) error {
	switch {
	case len(f.Files) > 0:
		return errors.New("--wait needs the clusters, not files")
	case timeout <= 0:
		return errors.New("--timeout must be more than 0")
	default:
		return nil
	}
}

// WantsNodes reports whether a flag requires the Nodes.
func (f *Input) WantsNodes(g *Globals) bool { return f.Nodes || g.Clusters.NamesShoot() }
