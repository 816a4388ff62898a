// Package export is the verb export: it saves one copy of each shoot's machine state.
package export

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type command struct {
	globals *flags.Globals
	flags.Input
	from, output, path string
	force              bool
}

// NewCommand returns the verb export.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g, output: output.YAML}
	cmd := &cobra.Command{
		Use:   "export [SHOOT...]",
		Short: "Save a copy of the machine state, and nothing else of the ShootState",
		Long: `Save one copy of a shoot's machine state. It holds nothing else of the ShootState.

yaml and json write a MachineStateExport, which diff, verify, repair and -f
read. raw is the compressed form that Gardener reads. manifests is a List of
Machines and MachineSets for kubectl create.

Without --from, nothing is written if a preferred copy cannot be read, if the
copy has no machines although the shoot needs some, or if it is not machine state.`,
		Example: `  # Before a migration
  kubectl machinestate export shop -n garden-dev --output-file shop.yaml

  # One file per shoot, before emptying a seed
  kubectl machinestate export --seed seed-a --output-file before/`,
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	// The Nodes do not know their MachineClasses, so they are no state to restore.
	flags.AddFrom(cmd, &f.from, slices.DeleteFunc(source.CopyNames(), func(name string) bool {
		return name == string(inspect.SourceNodes)
	}))
	flags.AddOutput(cmd, &f.output, output.YAML, output.JSON, Raw, Manifests)
	cmd.Flags().StringVar(&f.path, "output-file", "", "Write to `PATH` with mode 0600; a folder for several shoots")
	cmd.Flags().BoolVar(&f.force, "force", false, "Overwrite files that exist")
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toOptions(g, args)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, Run, options)
	if err != nil {
		return err
	}
	printResult(g.Console, result)
	return nil
}

func (f *command) toOptions(g *flags.Globals, args []string) (o Options, err error) {
	if o.Selection, err = f.Selection(g, args); err != nil {
		return o, err
	}
	o.From = inspect.Source(f.from)
	o.Encode = Encoder(f.output)
	if f.path == "" || f.path == file.Stdin {
		if o.Many() {
			return o, errors.New("several shoots need a folder: pass --output-file DIR")
		}
		return o, nil
	}
	o.Target = &store.Target{Path: f.path, IsFolder: o.Many() || store.IsFolder(f.path), Extension: ".yaml", Overwrite: f.force}
	if f.output == output.JSON || f.output == Raw {
		o.Target.Extension = ".json"
	}
	return o, nil
}

func printResult(c *output.Console, result *Result) {
	if result.Selected == 0 {
		c.Info(output.NoShootsFound)
	}
	for _, e := range result.Exports {
		c.Printer.Raw(e.Data)
		line := fmt.Sprintf("Exported the %s copy of %s (%s)", e.Copy.Source, e.Shoot.ID(), e.Copy.Describe())
		if e.Path != "" {
			line += " to " + e.Path
		}
		c.Info(line + ".")
	}
}
