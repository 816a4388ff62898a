// Package flags has the flags and completions that several verbs share, and turns them into a source.Env.
package flags

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
)

// Globals are the flags of every verb, and the console.
type Globals struct {
	*output.Console
	kube      kubeFlags
	Clusters  kube.AccessOptions
	NowFlag   string
	Verbosity int
	// asOf is the parsed NowFlag, or zero.
	asOf time.Time

	// files are those of -f, and notes the warnings about other files. Both are printed at the end.
	files   *file.Files
	notes   []string
	outcome source.Outcome
}

// These variables have SEED=VALUE pairs, with commas between them.
const (
	envSeedContexts    = "MACHINESTATE_SEED_CONTEXTS"
	envSeedKubeconfigs = "MACHINESTATE_SEED_KUBECONFIGS"
)

var colorModes = []string{"auto", "always", "never"}

// AddFlags adds the flags of every verb to the root.
func (g *Globals) AddFlags(root *cobra.Command) {
	set := root.PersistentFlags()
	g.kube.addFlags(set)
	set.StringArrayVar(&g.Clusters.SeedContexts, "seed-context", nil,
		"Context of a seed, as `[SEED=]CONTEXT`; repeatable, and before those in $"+envSeedContexts)
	set.StringArrayVar(&g.Clusters.SeedKubeconfigs, "seed-kubeconfig", nil,
		"Kubeconfig of a seed, as `[SEED=]FILE`; repeatable, and before those in $"+envSeedKubeconfigs)
	set.StringVar(&g.Color, "color", "auto", "Colour the output: auto, always or never; auto honours NO_COLOR")
	set.StringVar(&g.NowFlag, "now", "", "Judge ages and timeouts as of this RFC 3339 `TIME`, not the time of the server or the dump")
	Complete(root, "color", cobra.FixedCompletions(colorModes, cobra.ShellCompDirectiveNoFileComp))
	Complete(root, "context", completeContexts(g))
	Complete(root, "seed-context", completeContexts(g))
	Complete(root, "namespace", completeNamespaces(g))
}

// Parse validates the flags, and opens the console.
func (g *Globals) Parse() error {
	if !slices.Contains(colorModes, g.Color) {
		return fmt.Errorf("--color %q is unknown: use %s", g.Color, strings.Join(colorModes, ", "))
	}
	if g.NowFlag == "" {
		g.Open(time.Now())
		return nil
	}
	asOf, err := time.Parse(time.RFC3339, g.NowFlag)
	if err != nil {
		return fmt.Errorf("--now %q is not an RFC 3339 time, such as 2026-03-01T12:00:00Z", g.NowFlag)
	}
	g.asOf = asOf
	g.Open(asOf)
	return nil
}

// ReadExports reads a file or a folder of exports, and keeps the notes on it for the end.
func (g *Globals) ReadExports(path string, recursive bool) (*store.Exports, error) {
	exports, err := store.ReadExports(path, recursive, g.In)
	if err == nil {
		g.notes = append(g.notes, exports.Skipped...)
	}
	return exports, err
}

// SetOutcome records how a verb's work has ended, and clears its progress from the terminal.
func (g *Globals) SetOutcome(outcome source.Outcome) {
	g.Status.Clear()
	g.outcome = outcome
}

// Outcome returns the verb's outcome, with the notes on the files that were read before its warnings.
func (g *Globals) Outcome() source.Outcome {
	outcome := g.outcome
	outcome.Warnings = slices.Concat(g.notes, outcome.Warnings)
	if g.files != nil {
		outcome.Warnings = slices.Concat(g.files.Skipped, g.files.Notes, outcome.Warnings)
	}
	return outcome
}
