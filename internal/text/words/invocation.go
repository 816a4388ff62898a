package words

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
	// Export is the path of the shoot's export, if one was given.
	Export string
}

// Flag returns a flag once for each value that is not empty, quoted for a shell.
func Flag(name string, values ...string) []string {
	var flags []string
	for _, value := range values {
		if value != "" {
			flags = append(flags, name, ShellQuote(value))
		}
	}
	return flags
}
