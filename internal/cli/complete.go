package cli

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/words"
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
func completeFromInput(g *globals, input *inputFlags, names func(context.Context, *source.Env) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if slices.Contains(file.ExpandPaths(input.files), file.Stdin) {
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

// completeShoots offers the shoots that are not among the arguments yet.
func completeShoots(g *globals, input *inputFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeFromInput(g, input, func(ctx context.Context, env *source.Env) []string {
			selection, _ := input.selection(g, nil)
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

// completeMachines offers the machines and nodes of the shoots that the flags and arguments select.
func completeMachines(g *globals, input *inputFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeFromInput(g, input, func(ctx context.Context, env *source.Env) (names []string) {
			selection, _ := input.selection(g, args)
			result, err := operations.Get(ctx, env, operations.GetOptions{Selection: selection})
			if err != nil {
				return nil
			}
			for _, s := range result.Shoots {
				if s.Copy != nil {
					for _, m := range s.Copy.State.Machines {
						names = append(names, m.Name, m.Node)
					}
				}
			}
			return names
		})(cmd, args, prefix)
	}
}

func completeNamespaces(g *globals) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		files, _ := cmd.Flags().GetStringArray("filename")
		return completeFromInput(g, &inputFlags{files: files}, func(ctx context.Context, env *source.Env) []string {
			shoots, _ := env.List(ctx, source.Selection{AllNamespaces: true})
			return words.Map(shoots, func(s *inspect.Snapshot) string { return s.Namespace })
		})(cmd, args, prefix)
	}
}

func completeSeeds(g *globals, input *inputFlags) cobra.CompletionFunc {
	return completeFromInput(g, input, func(ctx context.Context, env *source.Env) []string { return env.Loader.SeedNames(ctx) })
}

func completeContexts(g *globals) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		config, _ := g.kube.ToRawKubeConfigLoader().RawConfig()
		return candidates(slices.Collect(maps.Keys(config.Contexts)), prefix)
	}
}

// completeAgainst offers the witnesses, and leaves other words to the shell's completion of files.
func completeAgainst(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names, _ := candidates([]string{string(inspect.SourceSafetyCopy), string(inspect.SourceNodes)}, prefix)
	return names, cobra.ShellCompDirectiveDefault
}

func completeRules(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return candidates(words.Map(validate.Rules(), func(r validate.Rule) string { return r.Name }), prefix)
}
