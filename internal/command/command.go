// Package command writes the command lines that reports suggest, with the flags that lead each to its cluster.
// Arguments are passed as shell words, so callers quote them.
package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Plugin returns a command of the plugin for the shoot, on the clusters.
func Plugin(s *inspect.Snapshot, verb string, args ...string) string {
	// A restore can only be repaired together with its ShootState.
	if verb == "repair" && s.Stage().InDestination() {
		return InGarden(s, verb, args...)
	}
	return plugin(s, slices.Concat(s.Invocation.Kubeconfig, s.Invocation.Context), verb, args)
}

// InGarden is Plugin with the garden as the context, also if the current one is a seed.
func InGarden(s *inspect.Snapshot, verb string, args ...string) string {
	flags := gardenFlags(&s.Invocation)
	if context := s.Invocation.SeedContext; context != "" && context != s.SeedName() && s.SeedName() != "" {
		flags = append(flags, words.Flag("--seed-context", s.SeedName()+"="+context)...)
	}
	return plugin(s, flags, verb, args)
}

func plugin(s *inspect.Snapshot, clusterFlags []string, verb string, args []string) string {
	in := &s.Invocation
	flags := slices.Concat(clusterFlags, in.Impersonation, in.SeedFlags)
	if slices.Contains([]string{"check", "verify", "repair"}, verb) || slices.Contains(strings.Fields(join(args)), string(inspect.SourceNodes)) {
		flags = append(flags, in.ShootFlags...)
	}
	if verb == "repair" {
		flags = append(flags, in.RepairFlags...)
	}
	return join(pluginWords(s, verb), args, flags)
}

// OnSameInput is Plugin for a command that only reads. After -f it reads the same files.
func OnSameInput(s *inspect.Snapshot, verb string, args ...string) string {
	if files := s.Invocation.FileFlags; len(files) > 0 {
		return join(pluginWords(s, verb), args, files)
	}
	return Plugin(s, verb, args...)
}

// Check returns a check of the shoot with the same input and witnesses.
func Check(s *inspect.Snapshot, args ...string) string {
	return OnSameInput(s, "check", slices.Concat(args, Against(s))...)
}

// Against returns the flag that names the shoot's export, if one was given and can be read again.
func Against(s *inspect.Snapshot) []string {
	if len(s.Witnesses) == 0 || !Rereadable(s.Invocation.Export) {
		return nil
	}
	return words.Flag("--against", s.Invocation.Export)
}

// Garden returns a kubectl command for the garden.
func Garden(s *inspect.Snapshot, args ...string) string {
	return join([]string{"kubectl"}, args, gardenFlags(&s.Invocation), s.Invocation.Impersonation)
}

// Seed returns a kubectl command for the shoot's control plane namespace in a seed. Unless a flag leads to that
// seed, it names a context like the seed, so that it fails rather than reach another cluster.
func Seed(s *inspect.Snapshot, seed string, args ...string) string {
	in := &s.Invocation
	flags := in.Seeds[seed]
	switch {
	case in.ContextIsSeed:
		flags = slices.Concat(in.Kubeconfig, in.Context)
	case flags != nil:
	case seed == s.SeedName() && in.Seeds[""] != nil:
		flags = in.Seeds[""]
	default:
		flags = slices.Concat(in.Kubeconfig, words.Flag("--context", cmp.Or(seed, "SEED")))
	}
	return join([]string{"kubectl"}, args, words.Flag("-n", s.ControlPlaneNamespace), flags, in.Impersonation)
}

// Operation returns the command that asks gardenlet for an operation on the shoot, such as "retry".
func Operation(s *inspect.Snapshot, operation string) string {
	return Garden(s, "annotate shoot", words.ShellQuote(s.Name), "-n", words.ShellQuote(s.Namespace), "gardener.cloud/operation="+operation)
}

// StopController returns the command that stops the shoot's machine-controller-manager in a seed.
func StopController(s *inspect.Snapshot, seed string) string {
	return Seed(s, seed, "scale deployment machine-controller-manager --replicas=0")
}

// Export returns the path of the shoot's export as a shell word, or the placeholder FILE.
func Export(s *inspect.Snapshot) string {
	if !Rereadable(s.Invocation.Export) {
		return "FILE"
	}
	return words.ShellQuote(s.Invocation.Export)
}

// Rereadable reports whether another command can read the path, which is not so for standard input or a pipe.
func Rereadable(path string) bool {
	return !slices.Contains([]string{"", "-", "standard input", "/dev/stdin"}, path) &&
		!strings.HasPrefix(path, "/dev/fd/") && !strings.HasPrefix(path, "/proc/self/fd/")
}

// gardenFlags has a placeholder if the current context is a seed, and the garden's is not known.
func gardenFlags(in *words.Invocation) []string {
	if in.ContextIsSeed {
		return slices.Concat(in.Kubeconfig, words.Flag("--context", cmp.Or(in.GardenContext, "GARDEN")))
	}
	return slices.Concat(in.Kubeconfig, in.Context)
}

func pluginWords(s *inspect.Snapshot, verb string) []string {
	return append([]string{"kubectl machinestate", verb, words.ShellQuote(s.Name)}, words.Flag("-n", s.Namespace)...)
}

func join(parts ...[]string) string { return strings.Join(slices.Concat(parts...), " ") }

// SaveExport returns the command that exports the shoot to a file with its name.
func SaveExport(s *inspect.Snapshot) string {
	return Plugin(s, "export", "--output-file", words.ShellQuote(s.Name+".yaml"))
}
