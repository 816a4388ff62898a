package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type exportFlags struct {
	inputFlags
	from, output, path string
	force              bool
}

func newExportCommand(g *globals) *cobra.Command {
	f := &exportFlags{output: render.YAML}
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
		RunE: runVerb(g, f, interruptible(operations.Export)),
	}
	f.addSelectionFlags(cmd, g)
	// The Nodes do not know their MachineClasses, so they are no state to restore.
	fromFlag(cmd, &f.from, slices.DeleteFunc(source.Names(), func(name string) bool { return name == string(inspect.SourceNodes) }))
	outputFlag(cmd, &f.output, render.YAML, render.JSON, render.Raw, render.Manifests)
	cmd.Flags().StringVar(&f.path, "output-file", "", "Write to `PATH` with mode 0600; a folder for several shoots")
	cmd.Flags().BoolVar(&f.force, "force", false, "Overwrite files that exist")
	return cmd
}

func (f *exportFlags) toOptions(g *globals, args []string) (o operations.ExportOptions, err error) {
	if o.Selection, err = f.selection(g, args); err != nil {
		return o, err
	}
	o.From = inspect.Source(f.from)
	o.Encode = exportEncoder(f.output)
	if f.path == "" || f.path == file.Stdin {
		if o.Many() {
			return o, errors.New("several shoots need a folder: pass --output-file DIR")
		}
		return o, nil
	}
	o.Target = &store.Target{Path: f.path, IsFolder: o.Many() || store.IsFolder(f.path), Extension: ".yaml", Overwrite: f.force}
	if f.output == render.JSON || f.output == render.Raw {
		o.Target.Extension = ".json"
	}
	return o, nil
}

// manyMachines is where the memory of an export matters more than its time.
const manyMachines = 20_000

func exportEncoder(format string) func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error) {
	return func(s *inspect.Snapshot, c *inspect.Copy, now time.Time) ([]byte, error) {
		if len(c.State.Machines) > manyMachines {
			// Encoding makes much garbage. By default the heap would grow to twice what is in use.
			defer debug.SetGCPercent(debug.SetGCPercent(40))
		}
		return render.Export(format, s, c, now)
	}
}

func (*exportFlags) print(_ context.Context, c *console, _ operations.ExportOptions, result *operations.ExportResult) error {
	if result.Selected == 0 {
		c.info(noShootsFound)
	}
	for _, e := range result.Exports {
		c.out.Raw(e.Data)
		line := fmt.Sprintf("Exported the %s copy of %s (%s)", e.Copy.Source, e.Shoot.ID(), e.Copy.Describe())
		if e.Path != "" {
			line += " to " + e.Path
		}
		c.info(line + ".")
	}
	return nil
}
