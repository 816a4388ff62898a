package flags

import (
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
)

// invocation returns the flags that printed commands repeat. It lists them one by one, so that no credential is among them.
func (f *Input) invocation(g *Globals) advice.Invocation {
	kube := &g.kube
	// A URL can hold a password.
	server := kube.ClusterInfo.Server[strings.LastIndex(kube.ClusterInfo.Server, "@")+1:]
	in := advice.Invocation{
		Kubeconfig: words.Flag("--kubeconfig", kube.path),
		Context: slices.Concat(words.Flag("--context", kube.CurrentContext), words.Flag("--cluster", kube.Context.Cluster),
			words.Flag("--server", server),
			words.Flag("--user", kube.Context.AuthInfo)),
		Impersonation: slices.Concat(words.Flag("--as", kube.AuthInfo.Impersonate), words.Flag("--as-uid", kube.AuthInfo.ImpersonateUID),
			words.Flag("--as-group", kube.AuthInfo.ImpersonateGroups...), words.Flag("--as-user-extra", kube.userExtras...)),
		SeedFlags: slices.Concat(words.Flag("--seed-kubeconfig", g.Clusters.SeedKubeconfigs...),
			words.Flag("--seed-context", g.Clusters.SeedContexts...)),
		ShootFlags: slices.Concat(words.Flag("--shoot-kubeconfig", g.Clusters.ShootKubeconfig),
			words.Flag("--shoot-context", g.Clusters.ShootContext)),
		FromFiles: len(f.Files) > 0,
	}
	switch {
	case !in.FromFiles:
		in.Seeds = g.Clusters.KubectlFlags(in.Kubeconfig)
	case !slices.ContainsFunc(file.ExpandPaths(f.Files), func(path string) bool { return !advice.Rereadable(path) }):
		in.FileFlags = slices.Concat(words.Flag("-f", f.Files...), words.Flag("--now", g.NowFlag))
		if f.Recursive {
			in.FileFlags = append(in.FileFlags, "-R")
		}
	}
	return in
}

// gardenContext names the context that a printed command uses for the garden of a seed, or returns "". A wrong
// one does no harm: that command proves the seed by the garden's Seed.
func gardenContext(kubeconfig *clientcmdapi.Config, seedContext string) string {
	var gardens []string
	for name := range kubeconfig.Contexts {
		// The contexts that Gardener issues for shoots are named garden-PROJECT--SHOOT.
		if name != seedContext && strings.Contains(name, "garden") && !strings.Contains(name, "--") {
			gardens = append(gardens, name)
		}
	}
	switch {
	case len(gardens) == 1:
		return gardens[0]
	case kubeconfig.CurrentContext != seedContext:
		return kubeconfig.CurrentContext
	default:
		return ""
	}
}
