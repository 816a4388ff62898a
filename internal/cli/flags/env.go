package flags

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/homedir"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/source/file"
)

// Env reads the files of -f, or else connects to the current context.
func (f *Input) Env(ctx context.Context, g *Globals) (*source.Env, error) {
	env := &source.Env{Clock: clock.RealClock{}, AsOf: g.asOf, Progress: output.ProgressBar(g.Console, "Reading seeds")}
	var err error
	if len(f.Files) > 0 {
		if g.files, err = file.ReadFiles(file.ExpandPaths(f.Files), f.Recursive, g.In); err != nil {
			return nil, err
		}
		env.Loader, env.Invocation, env.ExportInFiles = g.files, f.invocation(g), g.files.LiveExportPath
		if g.asOf.IsZero() {
			env.AsOf, env.DumpTime = g.files.Time(), g.files.DumpTime
			g.Printer.Now = env.Now()
		}
		return env, nil
	}

	kubeconfig := g.kube.kubeconfig()
	raw, err := kubeconfig.RawConfig()
	if err != nil {
		return nil, err
	}
	config, err := g.kube.restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	if env.Namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, err
	}
	if g.Clusters.DefaultContexts, err = seedsFromEnv(envSeedContexts); err != nil {
		return nil, err
	}
	if g.Clusters.DefaultKubeconfigs, err = seedsFromEnv(envSeedKubeconfigs); err != nil {
		return nil, err
	}
	if g.Verbosity >= RequestLevel {
		env.Progress = nil
		g.Clusters.WrapTransport = func(next http.RoundTripper) http.RoundTripper { return requestLogger{next: next, console: g.Console} }
	}
	invocation := f.invocation(g)
	g.Clusters.Impersonates = len(invocation.Impersonation) > 0
	if env.Access, err = kube.Connect(ctx, config, kubeconfig, g.Clusters); err != nil {
		return nil, err
	}
	if env.Access.Garden == nil {
		invocation.ContextIsSeed, invocation.SeedContext = true, cmp.Or(g.kube.CurrentContext, raw.CurrentContext)
		invocation.GardenContext = gardenContext(&raw, invocation.SeedContext)
	}
	env.ServerTime = env.Access.Now
	if g.asOf.IsZero() {
		g.Printer.Now = env.Access.Now()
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
