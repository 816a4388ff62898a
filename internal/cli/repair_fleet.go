package cli

import (
	"context"
	"errors"

	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// fleetRepair is a repair of several shoots.
type fleetRepair struct{ *repairFlags }

func (f fleetRepair) toOptions(g *globals, args []string) (o repair.FleetOptions, err error) {
	if f.exportPath != "" || f.from != "" || len(f.undoPaths) > 0 || f.discardMissing {
		return o, errors.New("--from, --from-export, --undo and --discard-missing are decisions about one shoot: name it")
	}
	o.Options, err = f.repairFlags.toOptions(g, args)
	o.Fleet = repairPrinter{g.out}
	return o, err
}

func (fleetRepair) print(_ context.Context, c *console, _ repair.FleetOptions, result *repair.FleetResult) error {
	if result.Healthy+result.Repaired+result.Left+result.Failed == 0 {
		c.info(noShootsFound)
	} else {
		c.out.RepairFleet(result)
	}
	return nil
}

func (p repairPrinter) Ended(s *inspect.Snapshot, result *repair.Result, err error) {
	if err != nil {
		p.out.Line(s.ID() + " is not repaired: " + source.DescribeError(err))
	} else {
		p.out.RepairResult(result)
	}
	p.out.Line("")
	_ = p.out.Flush()
}
