package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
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
		Use:   "export [SHOOT]",
		Short: "Save a copy of the machine state, without any secret",
		Long: `Save one copy of a shoot's machine state. It holds nothing else of the ShootState.

yaml and json write a MachineStateExport, which diff, verify, repair and -f
read. raw is the compressed form that Gardener reads. manifests is a List of
Machines and MachineSets for kubectl create.`,
		Example: `  # Before a migration
  kubectl machinestate export shop -n garden-dev --output-file shop.yaml

  # One file per shoot, before emptying a seed
  kubectl machinestate export --seed seed-a --output-file before/`,
		RunE: runVerb(g, f, interruptible(operations.Export)),
	}
	f.addSelectionFlags(cmd, g)
	fromFlag(cmd, &f.from)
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
	o.Encode = f.encode
	if f.path == "" || f.path == dump.Stdin {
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

func (f *exportFlags) encode(s *inspect.Snapshot, c *inspect.Copy, now time.Time) ([]byte, error) {
	if len(c.State.Machines) > manyMachines {
		// Encoding makes much garbage. By default the heap would grow to twice what is in use.
		defer debug.SetGCPercent(debug.SetGCPercent(40))
	}
	return render.Export(f.output, s, c, now)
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
