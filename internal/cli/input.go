package cli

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

// inputFlags say where to read, and which shoots.
type inputFlags struct {
	files     []string
	recursive bool

	allNamespaces bool
	seed          string
	selector      string

	nodes bool
}

// addFileFlags is for a verb that takes SHOOT arguments.
func (f *inputFlags) addFileFlags(cmd *cobra.Command, g *globals) {
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "Read `FILE`, a folder, a pattern or - instead of clusters; repeatable, or with commas")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Also read the subfolders of the folders of -f")
	cmd.Args = cobra.ArbitraryArgs
	cmd.ValidArgsFunction = completeShoots(g, f)
}

func (f *inputFlags) addSelectionFlags(cmd *cobra.Command, g *globals) {
	f.addFileFlags(cmd, g)
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Select the shoots of all namespaces")
	cmd.Flags().StringVar(&f.seed, "seed", "", "Select every shoot on `SEED`")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "Select shoots by their labels, as a `SELECTOR` such as team=a")
	completeFlag(cmd, "seed", completeSeeds(g, f))
}

func (f *inputFlags) addNodeFlags(cmd *cobra.Command, g *globals) {
	cmd.Flags().BoolVar(&f.nodes, "nodes", false, "Require the Nodes of every shoot; without it, they are only tried, and for many shoots only where needed")
	addShootFlags(cmd, g)
}

// selection combines the flags with the SHOOT arguments.
func (f *inputFlags) selection(g *globals, args []string) (source.Selection, error) {
	s := source.Selection{AllNamespaces: f.allNamespaces, Seed: f.seed}
	if !f.allNamespaces {
		s.Namespace = *g.kube.Namespace
	}
	if f.selector != "" {
		var err error
		if s.Labels, err = labels.Parse(f.selector); err != nil {
			return s, fmt.Errorf("--selector %q: %w", f.selector, err)
		}
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && len(f.files) > 0 && filepath.Ext(arg) != "" {
			return s, fmt.Errorf("%s is a file, not a shoot: quote the pattern of -f, or put commas between the files", arg)
		}
		namespace, name, err := parseShootName(arg)
		if err != nil {
			return s, err
		}
		if name == "" && len(args) > 1 {
			return s, errEmptyName
		}
		named := s
		named.Names, named.Namespace, named.Name = nil, cmp.Or(namespace, s.Namespace), name
		s.Names = append(s.Names, named)
	}
	if len(s.Names) == 1 {
		s = s.Names[0]
	}

	switch {
	case g.clusters.NamesShoot() && len(f.files) > 0:
		return s, errors.New("with -f no kubeconfig is read: save the Nodes with 'kubectl get nodes -o yaml', and pass that file with -f too")
	case g.clusters.NamesShoot() && s.Many():
		return s, errors.New("--shoot-context and --shoot-kubeconfig are for one shoot: name it")
	}
	return s, nil
}

func (f *inputFlags) validateWait(timeout time.Duration) error {
	switch {
	case len(f.files) > 0:
		return errors.New("--wait needs the clusters, not files")
	case timeout <= 0:
		return errors.New("--timeout must be more than 0")
	default:
		return nil
	}
}

func (f *inputFlags) wantsNodes(g *globals) bool { return f.nodes || g.clusters.NamesShoot() }

const noShootsFound = "No shoots found."
