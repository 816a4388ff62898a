package repair

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/repair"
)

func (f *command) runFleet(cmd *cobra.Command, args []string) error {
	g := f.globals
	options, err := f.toFleetOptions(g, args)
	if err != nil {
		return err
	}
	result, err := flags.Run(cmd.Context(), g, &f.Input, repair.RunFleet, options)
	if err != nil {
		return err
	}
	if result.Healthy+result.Repaired+result.Left+result.Failed == 0 {
		g.Info(output.NoShootsFound)
	} else {
		printFleetResult(g.Printer, result)
	}
	return nil
}

func (f *command) toFleetOptions(g *flags.Globals, args []string) (o repair.FleetOptions, err error) {
	if f.exportPath != "" || f.from != "" || len(f.undoPaths) > 0 || f.discardMissing {
		return o, errors.New("--from, --from-export, --undo and --discard-missing are decisions about one shoot: name it")
	}
	o.Options, err = f.toOptions(g, args)
	o.Fleet = observer{g.Printer}
	return o, err
}
