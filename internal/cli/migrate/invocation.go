package migrate

import (
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
)

// harmlessGlobals are the flags of every verb whose value cannot be a credential.
var harmlessGlobals = []string{
	"namespace", "kubeconfig", "context", "cluster", "user", "as", "as-uid", "as-group", "seed-context", "seed-kubeconfig",
	"request-timeout", "color",
}

func invocation(cmd *cobra.Command, args []string) migrate.Invocation {
	in := migrate.Invocation{Version: kube.AgentVersion()}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { args = append(slices.Clip(args), flagWords(flag)...) })
	in.Command = commandLine(cmd.InheritedFlags(), args...)
	if local, err := user.Current(); err == nil {
		in.LocalUser = local.Username
	}
	return in
}

// commandLine returns a command of migrate with these arguments, and the global flags that are set. --now is only for plans.
func commandLine(globals *pflag.FlagSet, args ...string) string {
	globals.VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(harmlessGlobals, flag.Name) {
			args = append(args, flagWords(flag)...)
		} else if flag.Changed && flag.Name != "now" {
			args = append(args, "--"+flag.Name+"=REDACTED")
		}
	})
	return "kubectl machinestate migrate " + strings.Join(words.Map(args, words.ShellQuote), " ")
}

func flagWords(flag *pflag.Flag) []string {
	values := []string{flag.Value.String()}
	if several, isSlice := flag.Value.(pflag.SliceValue); isSlice {
		values = several.GetSlice()
	}
	switch {
	case !flag.Changed:
		return nil
	case flag.Value.Type() == "bool" && values[0] == "true":
		return []string{"--" + flag.Name}
	default:
		return words.Map(values, func(value string) string { return "--" + flag.Name + "=" + value })
	}
}
