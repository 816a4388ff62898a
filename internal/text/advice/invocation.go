package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Invocation is how the plugin was called, as far as the commands that it prints must repeat it. It holds no
// credential. Its flags are quoted for a shell. The zero value stands for a current context that is the garden.
type Invocation struct {
	// Kubeconfig is the flag --kubeconfig, and Context has the flags that choose a cluster in it.
	Kubeconfig, Context []string
	// Impersonation has --as and its like, which hold in every cluster.
	Impersonation []string
	// ContextIsSeed is true if that cluster is a seed.
	ContextIsSeed bool
	// SeedContext is the name of that context then, and GardenContext the one that seems to be its garden's, or "".
	SeedContext, GardenContext string
	// SeedFlags and ShootFlags are the plugin's flags for seeds, and for the shoot's own cluster.
	SeedFlags, ShootFlags []string
	// RepairFlags are those that a repair passes on to the next.
	RepairFlags []string
	// Seeds has kubectl's flags for the seeds in SeedFlags. The key is empty for the flags without SEED=.
	Seeds map[string][]string
	// FromFiles is true with -f. FileFlags read the same files again, and are empty if one of them was a pipe.
	FromFiles bool
	FileFlags []string
	// NamedExport is the path of the shoot's export that a flag has named, and ExportInFiles that of one among the files of -f.
	NamedExport, ExportInFiles string
}

// gardenFlags has a placeholder if the current context is a seed, and the garden's is not known.
func (in Invocation) gardenFlags() []string {
	if in.ContextIsSeed {
		return slices.Concat(in.Kubeconfig, words.Flag("--context", cmp.Or(in.GardenContext, "GARDEN")))
	}
	return slices.Concat(in.Kubeconfig, in.Context)
}

// Rereadable reports whether another command can read the path, which is not so for standard input or a pipe.
func Rereadable(path string) bool {
	return !slices.Contains([]string{"", "-", "standard input", "/dev/stdin"}, path) &&
		!strings.HasPrefix(path, "/dev/fd/") && !strings.HasPrefix(path, "/proc/self/fd/")
}
