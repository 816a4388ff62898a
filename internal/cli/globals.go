package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/homedir"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
)

// globals are the flags of every verb, and the console.
type globals struct {
	*console
	kube      *genericclioptions.ConfigFlags
	clusters  kube.AccessOptions
	nowFlag   string
	verbosity int
	// asOf is the parsed nowFlag, or zero.
	asOf time.Time
}

// These variables have SEED=VALUE pairs, with commas between them.
const (
	envSeedContexts    = "MACHINESTATE_SEED_CONTEXTS"
	envSeedKubeconfigs = "MACHINESTATE_SEED_KUBECONFIGS"
)

var colorModes = []string{"auto", "always", "never"}

func (g *globals) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	g.kube = genericclioptions.NewConfigFlags(false)
	// A seed that hangs must not block the report on the others.
	g.kube.Timeout = new("30s")
	g.kube.CacheDir = nil
	g.kube.AddFlags(flags)
	flags.StringArrayVar(&g.clusters.SeedContexts, "seed-context", nil, "Context of a seed, as `[SEED=]CONTEXT`; repeatable, and before those in $"+envSeedContexts)
	flags.StringArrayVar(&g.clusters.SeedKubeconfigs, "seed-kubeconfig", nil, "Kubeconfig of a seed, as `[SEED=]FILE`; repeatable, and before those in $"+envSeedKubeconfigs)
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
func (f *inputFlags) env(ctx context.Context, g *globals) (*source.Env, error) {
	env := &source.Env{Clock: clock.RealClock{}, AsOf: g.asOf, Progress: progressBar(g.console, "Reading seeds")}
	var err error
	if len(f.files) > 0 {
		if g.files, err = file.ReadFiles(file.ExpandPaths(f.files), f.recursive, g.In); err != nil {
			return nil, err
		}
		env.Loader, env.Invocation, env.ExportInFiles = g.files, f.invocation(g), g.files.LiveExportPath
		return env, nil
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
	if g.clusters.DefaultContexts, err = seedsFromEnv(envSeedContexts); err != nil {
		return nil, err
	}
	if g.clusters.DefaultKubeconfigs, err = seedsFromEnv(envSeedKubeconfigs); err != nil {
		return nil, err
	}
	if g.verbosity >= requestLevel {
		env.Progress = nil
		g.clusters.WrapTransport = func(next http.RoundTripper) http.RoundTripper { return requestLogger{next: next, console: g.console} }
	}
	invocation := f.invocation(g)
	g.clusters.Impersonates = len(invocation.Impersonation) > 0
	if env.Access, err = kube.Connect(ctx, config, kubeconfig, g.clusters); err != nil {
		return nil, err
	}
	if env.Access.Garden == nil {
		invocation.ContextIsSeed, invocation.SeedContext = true, cmp.Or(*g.kube.Context, raw.CurrentContext)
		invocation.GardenContext = gardenContext(&raw, invocation.SeedContext)
	}
	env.ServerTime = env.Access.Now
	if g.asOf.IsZero() {
		g.out.Now = env.Access.Now()
	}
	env.Loader, env.Invocation = cluster.Loader{Access: env.Access}, invocation
	return env, nil
}

func seedsFromEnv(variable string) (map[string]string, error) {
	values := map[string]string{}
	for i, pair := range strings.FieldsFunc(os.Getenv(variable), func(r rune) bool { return r == ',' || r == '\n' }) {
		seed, value, _ := strings.Cut(pair, "=")
		seed, value = strings.TrimSpace(seed), strings.TrimSpace(value)
		if seed == "" && value == "" {
			continue
		}
		// The entry is not shown, because a pipeline may have put a kubeconfig's content there.
		if len(validation.IsDNS1123Subdomain(seed)) > 0 || value == "" {
			return nil, fmt.Errorf("entry %d of %s is not SEED=VALUE", i+1, variable)
		}
		// No shell expands a ~ in the middle of a value.
		if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
			value = filepath.Join(homedir.HomeDir(), rest)
		}
		values[seed] = value
	}
	return values, nil
}

// readExports reads a file or a folder of exports, and keeps the notes on it for the end.
func (g *globals) readExports(path string, recursive bool) (*store.Exports, error) {
	exports, err := store.ReadExports(path, recursive, g.In)
	if err == nil {
		g.notes = append(g.notes, exports.Skipped...)
	}
	return exports, err
}
