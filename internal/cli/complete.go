package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// completionTimeout keeps an unreachable cluster from freezing the shell.
const completionTimeout = 5 * time.Second

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// This fails only for a flag that does not exist, which the tests would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, complete)
}

func candidates(names []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == "" || !strings.HasPrefix(name, prefix) || render.Escape(name) != name
	})
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completeFromInput offers names that are read from the files or the clusters, or nothing if that fails.
func completeFromInput(g *globals, input *inputFlags, names func(context.Context, *operations.Env) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if slices.Contains(input.files, dump.Stdin) {
			return candidates(nil, prefix)
		}
		env, err := input.env(ctx, g)
		// The notes on the files would be printed into the user's command line.
		g.files = nil
		if err != nil {
			return candidates(nil, prefix)
		}
		return candidates(names(ctx, env), prefix)
	}
}

func completeShoots(g *globals, input *inputFlags) cobra.CompletionFunc {
	complete := completeFromInput(g, input, func(ctx context.Context, env *operations.Env) []string {
		selection, _ := input.selection(g, nil)
		shoots, _ := operations.List(ctx, env, selection)
		return words.Map(shoots, func(s *inspect.Snapshot) string { return s.Name })
	})
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return candidates(nil, prefix)
		}
		return complete(cmd, args, prefix)
	}
}

func completeNamespaces(g *globals) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		files, _ := cmd.Flags().GetStringArray("filename")
		return completeFromInput(g, &inputFlags{files: files}, func(ctx context.Context, env *operations.Env) []string {
			shoots, _ := operations.List(ctx, env, operations.Selection{AllNamespaces: true})
			return words.Map(shoots, func(s *inspect.Snapshot) string { return s.Namespace })
		})(cmd, args, prefix)
	}
}

func completeSeeds(g *globals, input *inputFlags) cobra.CompletionFunc {
	return completeFromInput(g, input, func(ctx context.Context, env *operations.Env) []string { return env.Loader.SeedNames(ctx) })
}

func completeContexts(g *globals) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		config, _ := g.kube.ToRawKubeConfigLoader().RawConfig()
		return candidates(slices.Collect(maps.Keys(config.Contexts)), prefix)
	}
}

func completeRules(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return candidates(words.Map(validate.Rules(), func(r validate.Rule) string { return r.Name }), prefix)
}
