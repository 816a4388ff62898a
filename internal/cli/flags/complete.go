package flags

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// completionTimeout keeps an unreachable cluster from freezing the shell.
const completionTimeout = 5 * time.Second

// Complete sets the completion of a flag.
func Complete(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// This fails only for a flag that does not exist, which the tests would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, complete)
}

// Candidates offers the names with that prefix that are safe to print.
func Candidates(names []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == "" || !strings.HasPrefix(name, prefix) || output.Escape(name) != name
	})
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// CompleteFromInput offers names that are read from the files or the clusters, or nothing if that fails.
func CompleteFromInput(g *Globals, input *Input, names func(context.Context, *source.Env) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if slices.Contains(file.ExpandPaths(input.Files), file.Stdin) {
			return Candidates(nil, prefix)
		}
		env, err := input.Env(ctx, g)
		// The notes on the files would be printed into the user's command line.
		g.files = nil
		if err != nil {
			return Candidates(nil, prefix)
		}
		return Candidates(names(ctx, env), prefix)
	}
}

// CompleteShoots offers the shoots that are not among the arguments yet.
func CompleteShoots(g *Globals, input *Input) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return CompleteFromInput(g, input, func(ctx context.Context, env *source.Env) []string {
			selection, _ := input.Selection(g, nil)
			qualifier := prefix[:strings.Index(prefix, "/")+1]
			if namespace, _, _ := parseShootName(qualifier + "name"); namespace != "" {
				selection.Namespace = namespace
			}
			shoots, _ := env.List(ctx, selection)
			shoots = slices.DeleteFunc(shoots, func(s *inspect.Snapshot) bool {
				return slices.ContainsFunc(args, func(arg string) bool { return path.Base(arg) == s.Name })
			})
			return words.Map(shoots, func(s *inspect.Snapshot) string { return qualifier + s.Name })
		})(cmd, args, prefix)
	}
}

func completeNamespaces(g *Globals) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		files, _ := cmd.Flags().GetStringArray("filename")
		return CompleteFromInput(g, &Input{Files: files}, func(ctx context.Context, env *source.Env) []string {
			shoots, _ := env.List(ctx, source.Selection{AllNamespaces: true})
			return words.Map(shoots, func(s *inspect.Snapshot) string { return s.Namespace })
		})(cmd, args, prefix)
	}
}

// CompleteSeeds offers the seeds in the garden or in the files.
func CompleteSeeds(g *Globals, input *Input) cobra.CompletionFunc {
	return CompleteFromInput(g, input, func(ctx context.Context, env *source.Env) []string { return env.Loader.SeedNames(ctx) })
}

func completeContexts(g *Globals) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		config, _ := g.kube.kubeconfig().RawConfig()
		return Candidates(slices.Collect(maps.Keys(config.Contexts)), prefix)
	}
}

// CompleteRules offers the names of the rules.
func CompleteRules(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return Candidates(words.Map(validate.Rules(), func(r validate.Rule) string { return r.Name }), prefix)
}
