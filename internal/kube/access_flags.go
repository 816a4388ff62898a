package kube

import (
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
)

// KubectlFlags returns, by seed, the flags with which kubectl reaches the seeds of the options. The key is empty
// for the values without SEED=. kubeconfig is the user's own --kubeconfig flag.
func (o AccessOptions) KubectlFlags(kubeconfig []string) map[string][]string {
	seeds := map[string][]string{}
	add := func(seed, path, contextName string) {
		context := words.Flag("--context", contextName)
		if path != "" {
			seeds[seed] = slices.Concat(words.Flag("--kubeconfig", path), context)
		} else if context != nil {
			seeds[seed] = slices.Concat(kubeconfig, context)
		}
	}
	for _, defaults := range []map[string]string{o.DefaultContexts, o.DefaultKubeconfigs} {
		for seed := range defaults {
			add(seed, o.DefaultKubeconfigs[seed], o.DefaultContexts[seed])
		}
	}
	for _, value := range slices.Concat([]string{""}, o.SeedContexts, o.SeedKubeconfigs) {
		seed, _, _ := strings.Cut(value, "=")
		add(seed, flagValue(o.SeedKubeconfigs, seed), flagValue(o.SeedContexts, seed))
	}
	return seeds
}
