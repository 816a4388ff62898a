package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/clusters"
	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/operations"
)

// globals are the flags of every verb, and the console.
type globals struct {
	*console
	kube     *genericclioptions.ConfigFlags
	clusters clusters.Options
	nowFlag  string
	// asOf is the parsed nowFlag, or zero.
	asOf time.Time
}

var colorModes = []string{"auto", "always", "never"}

func (g *globals) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	g.kube = genericclioptions.NewConfigFlags(false)
	// A seed that hangs must not block the report on the others.
	g.kube.Timeout = new("30s")
	g.kube.CacheDir = nil
	g.kube.AddFlags(flags)
	flags.StringArrayVar(&g.clusters.SeedContexts, "seed-context", nil, "Context of a seed, as `[SEED=]CONTEXT`; repeatable")
	flags.StringArrayVar(&g.clusters.SeedKubeconfigs, "seed-kubeconfig", nil, "Kubeconfig of a seed, as `[SEED=]FILE`; repeatable")
	flags.StringVar(&g.color, "color", "auto", "Colour the output: auto, always or never; auto honours NO_COLOR")
	flags.StringVar(&g.nowFlag, "now", "", "Judge ages and timeouts as of this RFC 3339 `TIME`, for an old dump")
	completeFlag(root, "color", cobra.FixedCompletions(colorModes, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(root, "context", completeContexts(g))
	completeFlag(root, "seed-context", completeContexts(g))
	completeFlag(root, "namespace", completeNamespaces(g))
}

// complete validates the flags, and opens the console.
func (g *globals) complete() error {
	if !slices.Contains(colorModes, g.color) {
		return fmt.Errorf("--color %q is unknown: use %s", g.color, strings.Join(colorModes, ", "))
	}
	if g.nowFlag == "" {
		g.open(time.Now())
		return nil
	}
	asOf, err := time.Parse(time.RFC3339, g.nowFlag)
	if err != nil {
		return fmt.Errorf("--now %q is not an RFC 3339 time, such as 2026-03-01T12:00:00Z", g.nowFlag)
	}
	g.asOf = asOf
	g.open(asOf)
	return nil
}

// env reads the files of -f, or else connects to the current context.
func (f *inputFlags) env(ctx context.Context, g *globals) (*operations.Env, error) {
	env := &operations.Env{Clock: clock.RealClock{}, AsOf: g.asOf, Progress: progressBar(g.console, "Reading seeds")}
	var err error
	if len(f.files) > 0 {
		g.files, err = dump.ReadFiles(f.files, f.recursive, g.In)
		env.Loader = g.files
		return env, err
	}

	kubeconfig := g.kube.ToRawKubeConfigLoader()
	// kubectl would try localhost:8080.
	raw, err := kubeconfig.RawConfig()
	if err == nil && *g.kube.APIServer+*g.kube.Context+*g.kube.ClusterName+raw.CurrentContext+os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, errors.New("no kubeconfig with a current context was found: set KUBECONFIG, pass --context, or read files with -f")
	}
	config, err := g.kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	if env.Namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, err
	}
	env.Access, err = clusters.Connect(ctx, config, kubeconfig, g.clusters)
	env.Loader = load.Loader{Access: env.Access}
	return env, err
}
