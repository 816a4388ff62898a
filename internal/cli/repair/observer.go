package repair

import (
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// observer prints each step of a repair as it happens.
type observer struct{ out *output.Printer }

func (p observer) Planned(s *inspect.Snapshot, plan *planner.Plan, isFirst bool) {
	printPlan(p.out, s, plan, isFirst)
	_ = p.out.Flush()
}

// BackedUp flushes, because the undo command must be on the screen before the first write.
func (p observer) BackedUp(paths []string, undoCommand string) error {
	printBackups(p.out, paths, undoCommand)
	return p.out.Flush()
}

func (p observer) Applied(step string) {
	p.out.Line("Done: " + step + ".")
	_ = p.out.Flush()
}

func (p observer) Waiting(step advice.Step) {
	printWaiting(p.out, step)
	_ = p.out.Flush()
}

func (p observer) Ended(s *inspect.Snapshot, result *repair.Result, err error) {
	if err != nil {
		p.out.Line(s.ID() + " is not repaired: " + source.DescribeError(err))
	} else {
		printResult(p.out, result)
	}
	p.out.Line("")
	_ = p.out.Flush()
}
