// Package advice words what to do next: commands that can be pasted, with the flags that lead each to its cluster,
// and the steps that settle an unknown. Arguments are passed as shell words, so callers quote them.
package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Advisor gives advice about one shoot, for one call of the plugin.
type Advisor struct {
	shoot *inspect.Snapshot
	in    Invocation
}

// For returns the Advisor for the shoot.
func (in Invocation) For(s *inspect.Snapshot) Advisor { return Advisor{shoot: s, in: in} }

// Default returns the Advisor for a reader whose current context is the garden.
func Default(s *inspect.Snapshot) Advisor { return Invocation{}.For(s) }

// Plugin returns a command of the plugin for the shoot, on the clusters.
func (a Advisor) Plugin(verb string, args ...string) string {
	// A restore can only be repaired together with its ShootState.
	if verb == "repair" && a.shoot.Stage().InDestination() {
		return a.InGarden(verb, args...)
	}
	return a.plugin(slices.Concat(a.in.Kubeconfig, a.in.Context), verb, args)
}

// Status returns the command that says whether the webhook guards the garden and the seeds.
func (a Advisor) Status(seeds ...string) string {
	return join([]string{"kubectl machinestate status"}, words.Map(seeds, words.ShellQuote),
		a.in.gardenFlags(), a.in.Impersonation, a.in.SeedFlags)
}

// InGarden is Plugin with the garden as the context, also if the current one is a seed.
func (a Advisor) InGarden(verb string, args ...string) string {
	flags := a.in.gardenFlags()
	if context, seed := a.in.SeedContext, a.shoot.SeedName(); context != "" && context != seed && seed != "" {
		flags = append(flags, words.Flag("--seed-context", seed+"="+context)...)
	}
	return a.plugin(flags, verb, args)
}

func (a Advisor) plugin(clusterFlags []string, verb string, args []string) string {
	flags := slices.Concat(clusterFlags, a.in.Impersonation, a.in.SeedFlags)
	namesNodes := slices.Contains(strings.Fields(join(args)), string(inspect.SourceNodes))
	if namesNodes || slices.Contains([]string{"check", "verify", "repair"}, verb) {
		flags = append(flags, a.in.ShootFlags...)
	}
	if verb == "repair" {
		flags = append(flags, a.in.RepairFlags...)
	}
	return join(a.pluginWords(verb), args, flags)
}

// OnSameInput is Plugin for a command that only reads. After -f it reads the same files.
func (a Advisor) OnSameInput(verb string, args ...string) string {
	if len(a.in.FileFlags) > 0 {
		return join(a.pluginWords(verb), args, a.in.FileFlags)
	}
	return a.Plugin(verb, args...)
}

// Check returns a check of the shoot with the same input and witnesses.
func (a Advisor) Check(args ...string) string {
	return a.OnSameInput("check", slices.Concat(args, a.Against())...)
}

// Against returns the flag that names the shoot's export, if one was named and can be read again.
func (a Advisor) Against() []string {
	if !Rereadable(a.in.NamedExport) {
		return nil
	}
	return words.Flag("--against", a.in.NamedExport)
}

// Export returns the path of the shoot's export as a shell word, or the placeholder FILE.
func (a Advisor) Export() string {
	path := cmp.Or(a.in.NamedExport, a.in.ExportInFiles)
	if !Rereadable(path) {
		return "FILE"
	}
	return words.ShellQuote(path)
}

// SaveExport returns the command that exports the shoot to a file with its name.
func (a Advisor) SaveExport() string {
	return a.Plugin("export", "--output-file", words.ShellQuote(a.shoot.Name+".yaml"))
}

// Repair returns the command that applies a repair from that source, or without a choice if it is empty.
func (a Advisor) Repair(from inspect.Source) string {
	switch from {
	case "":
		return a.Plugin("repair", "--apply")
	case inspect.SourceExport:
		return a.Plugin("repair", "--from-export", a.Export(), "--apply")
	default:
		return a.Plugin("repair", "--from", string(from), "--apply")
	}
}

// Kubectl returns a kubectl command for the shoot's control plane namespace in a seed. Unless a flag leads to that
// seed, it names a context like the seed, so that it fails rather than reach another cluster.
func (a Advisor) Kubectl(seed string, args ...string) string {
	flags := a.in.Seeds[seed]
	switch {
	case a.in.ContextIsSeed:
		flags = slices.Concat(a.in.Kubeconfig, a.in.Context)
	case flags != nil:
	case seed == a.shoot.SeedName() && a.in.Seeds[""] != nil:
		flags = a.in.Seeds[""]
	default:
		flags = slices.Concat(a.in.Kubeconfig, words.Flag("--context", cmp.Or(seed, "SEED")))
	}
	return join([]string{"kubectl"}, args, words.Flag("-n", a.shoot.ControlPlaneNamespace), flags, a.in.Impersonation)
}

// StopController returns the command that stops the shoot's machine-controller-manager in a seed.
func (a Advisor) StopController(seed string) string {
	return a.Kubectl(seed, "scale deployment machine-controller-manager --replicas=0")
}

// Operation returns the command that asks gardenlet for an operation on the shoot, such as "retry".
func (a Advisor) Operation(operation string) string {
	annotate := []string{
		"kubectl annotate shoot", words.ShellQuote(a.shoot.Name), "-n", words.ShellQuote(a.shoot.Namespace),
		"gardener.cloud/operation=" + operation,
	}
	return join(annotate, a.in.gardenFlags(), a.in.Impersonation)
}

func (a Advisor) pluginWords(verb string) []string {
	return append([]string{"kubectl machinestate", verb, words.ShellQuote(a.shoot.Name)}, words.Flag("-n", a.shoot.Namespace)...)
}

func join(parts ...[]string) string { return strings.Join(slices.Concat(parts...), " ") }
