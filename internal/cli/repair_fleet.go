package cli

import (
	"context"
	"errors"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// fleetRepair is a repair of several shoots.
type fleetRepair struct{ *repairFlags }

func (f fleetRepair) toOptions(g *globals, args []string) (o operations.RepairFleetOptions, err error) {
	if f.exportPath != "" || f.from != "" || len(f.undoPaths) > 0 || f.discardMissing {
		return o, errors.New("--from, --from-export, --undo and --discard-missing are decisions about one shoot: name it")
	}
	o.RepairOptions, err = f.repairFlags.toOptions(g, args)
	o.Fleet = repairPrinter{g.out}
	return o, err
}

func (fleetRepair) print(_ context.Context, c *console, _ operations.RepairFleetOptions, result *operations.RepairFleetResult) error {
	if result.Healthy+result.Repaired+result.Left+result.Failed == 0 {
		c.info(noShootsFound)
	} else {
		c.out.RepairFleet(result)
	}
	return nil
}

func (p repairPrinter) Ended(s *inspect.Snapshot, result *operations.RepairResult, err error) {
	if err != nil {
		p.out.Line(s.ID() + " is not repaired: " + operations.DescribeError(err))
	} else {
		p.out.RepairResult(result)
	}
	p.out.Line("")
	_ = p.out.Flush()
}
