// Package dump is the verb dump: it writes all that a verdict needs, and nothing secret.
package dump

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
)

type command struct {
	globals *flags.Globals
	flags.Input
	to, output, path   string
	skipSecrets, force bool
}

// NewCommand returns the verb dump.
func NewCommand(g *flags.Globals) *cobra.Command {
	f := &command{globals: g, output: output.YAML}
	cmd := &cobra.Command{
		Use:   "dump [SHOOT...]",
		Short: "Write all that a verdict needs, without secrets, for a bug report",
		Long: `Write all that a verdict needs from the garden, the seeds and the shoot, with the
time, recent Events, and what was absent or could not be read. With -f, check,
verify and repair then answer as they did on the clusters.

A dump holds no secret, no provider's state or configuration, and no free text. It
does hold the names of shoots, seeds, pools, zones, machines and Nodes, and the IDs
of the VMs. It is no backup, and nothing can be restored from it: use export.

The exit code is 2 if something that a verdict needs was not read. The dump is
still written, and says so.`,
		Example: `  # For a bug report
  kubectl machinestate dump shop -n garden-dev --output-file dump.yaml
  kubectl machinestate check -f dump.yaml

  # Every shoot on seed-a, also with what check --to needs
  kubectl machinestate dump --seed seed-a --to seed-b > dump.yaml

  # Remove the secrets from what kubectl has printed
  kubectl machinestate dump -f saved/ --now 2026-03-01T12:00:00Z > dump.yaml`,
		RunE: f.run,
	}
	f.AddSelectionFlags(cmd, g)
	f.AddNodeFlags(cmd, g)
	cmd.Flags().Lookup("nodes").Usage = "Require the Nodes of every shoot; without it, they are only tried"
	cmd.Flags().StringVar(&f.to, "to", "", "Also record what check --to `SEED` asks the clusters")
	cmd.Flags().BoolVar(&f.skipSecrets, "skip-secrets", false, "Do not read the seed's Secrets for their sizes")
	flags.AddOutput(cmd, &f.output, output.YAML, output.JSON)
	cmd.Flags().StringVar(&f.path, "output-file", "", "Write to `PATH` with mode 0600")
	cmd.Flags().BoolVar(&f.force, "force", false, "Overwrite a file that exists")
	flags.Complete(cmd, "to", flags.CompleteSeeds(g, &f.Input))
	return cmd
}

func (f *command) run(cmd *cobra.Command, args []string) (err error) {
	g := f.globals
	o := options{To: f.to, Nodes: f.WantsNodes(g), SkipSecrets: f.skipSecrets, Format: f.output, Overwrite: f.force}
	if o.Selection, err = f.Selection(g, args); err != nil {
		return err
	}
	switch {
	case store.IsFolder(f.path):
		return fmt.Errorf("%s is a folder, and a dump is one file: name that file", f.path)
	case len(f.Files) > 0 && f.to != "":
		return errors.New("--to needs the clusters, not files")
	case f.path != file.Stdin:
		o.Path = f.path
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, run, o)
	switch {
	case err != nil:
		return err
	case len(result.Shoots) == 0:
		g.Info(output.NoShootsFound)
	case o.Path == "":
		g.Printer.Raw(result.Data)
		g.Info("Dumped " + words.List(result.Shoots, 3) + ".")
	default:
		g.Info("Dumped " + words.List(result.Shoots, 3) + " to " + o.Path + ".")
	}
	return nil
}
