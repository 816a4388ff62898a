package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// completionTimeout keeps a dead cluster from freezing the shell.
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

// shootValues lists something of each selected shoot, or nothing if they cannot be read.
func (a *app) shootValues(cmd *cobra.Command, s selection, value func(*inspect.Snapshot) string) []string {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	if slices.Contains(s.files, dump.Stdin) {
		return nil
	}
	loader, err := a.loader(ctx, &s)
	if err != nil {
		return nil
	}
	query, _ := a.query(&s)
	snapshots, _ := loader.Snapshots(ctx, query)
	return words.Map(snapshots, value)
}

func (a *app) completeShoots(s *selection) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return candidates(nil, prefix)
		}
		return candidates(a.shootValues(cmd, *s, func(s *inspect.Snapshot) string { return s.Name }), prefix)
	}
}

func (a *app) completeNamespaces(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	files, _ := cmd.Flags().GetStringArray("filename")
	return candidates(a.shootValues(cmd, selection{files: files, allNamespaces: true}, func(s *inspect.Snapshot) string { return s.Namespace }), prefix)
}

func (a *app) completeSeeds(s *selection) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var names []string
		if !slices.Contains(s.files, dump.Stdin) {
			if loader, err := a.loader(ctx, s); err == nil {
				names = loader.SeedNames(ctx)
			}
		}
		return candidates(names, prefix)
	}
}

func (a *app) completeContexts(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := a.kube.ToRawKubeConfigLoader().RawConfig()
	return candidates(slices.Collect(maps.Keys(config.Contexts)), prefix)
}

func completeRules(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return candidates(words.Map(validate.Rules(), func(r validate.Rule) string { return r.Name }), prefix)
}
