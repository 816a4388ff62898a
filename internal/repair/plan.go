package repair

import (
	"context"
	"errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/redact"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readAndPlan begins a round.
func (r *repairRun) readAndPlan(ctx context.Context, isFirst bool) (*inspect.Snapshot, *planner.Plan, error) {
	s, err := r.readWithEarlyHold(ctx, isFirst)
	if err != nil {
		return nil, nil, err
	}
	// An early hold must not hide the reason for which it was taken.
	s.ControllerWasRunning = r.isHoldUnplanned && s.SeedName() == r.heldShoot.SeedName()
	// The shoot may leave the seed of the selection during the repair.
	if r.env.Access != nil && (r.Seed != "" || r.Labels != nil) {
		r.Selection = source.Selection{Namespace: s.Namespace, Name: s.Name}
	}
	if r.Exports != nil && r.exportPath == "" {
		file, err := r.Exports.For(s)
		if err != nil {
			return nil, nil, err
		}
		r.Plan.Export, r.exportPath = file.Export, file.Path
	}
	r.Plan.Memory.RememberNodes(s)
	plan, err := r.plan(s, r.requiredInputs(s))
	return s, plan, err
}

// plan adds to the user's options what the planner cannot find out itself.
func (r *repairRun) plan(s *inspect.Snapshot, required []inspect.Input) (*planner.Plan, error) {
	// An interrupted rescue still holds the controller.
	if r.Plan.EarlierRescue == nil && s.ControllerIsHeld() && !r.isPrecaution {
		r.Plan.EarlierRescue, r.rescuePath = store.FindRescue(r.BackupDir, s)
	}
	options := r.Plan
	if s.Redaction != nil && options.Export != nil {
		options.Export = redact.Align(options.Export, s)
	}
	options.Now, options.Invocation, options.OwnHold = r.env.NowFor(s), r.invocation(s), r.ownHold()
	options.Unreachable, options.Tolerated, options.Required = unreachableInputs(s), toleratedInputs(s), required
	if digest := planner.WantedBackup(s); digest != "" {
		options.Backup = store.FindBackup(r.BackupDir, s, digest)
	}
	// The repair goes on without these, but still ends with their errors.
	for _, input := range options.Tolerated {
		r.outcome.Fail(s.Gap(input).Err)
	}
	return planner.New(s, options)
}

// rememberTried prepares the next round after the run has tried to carry out a plan.
func (r *repairRun) rememberTried(plan *planner.Plan, isApplied bool) {
	r.Plan.Memory.RememberTried(plan, isApplied)
	if plan.NeedsHold() {
		r.isPrecaution = false
	}
	// From now on, the clusters hold the record that the user has chosen.
	if isApplied && plan.ChangesMachines() {
		r.Plan.Export, r.Plan.From = nil, ""
	}
}

// toleratedInputs returns the failed reads that a repair can do without: the garden's Seed, if that is forbidden and the
// Cluster has a copy, and the controller's Deployment, which the planner asks for where it needs it.
func toleratedInputs(s *inspect.Snapshot) (inputs []inspect.Input) {
	for _, gap := range s.Gaps {
		failed, isRequest := errors.AsType[*kube.Error](gap.Err)
		if !isRequest {
			continue
		}
		isForbiddenSeed := gap.Input == inspect.InputSeed && failed.Ref.Resource == kube.Seeds && kube.IsPermissionDenied(failed)
		if (isForbiddenSeed && s.Seed != nil) || (gap.Input == inspect.InputController && gap.Failed) {
			inputs = append(inputs, gap.Input)
		}
	}
	return inputs
}

// requiredInputs has the Nodes if the user has named their cluster. That may be down for the move, but must not be the wrong one.
func (r *repairRun) requiredInputs(s *inspect.Snapshot) []inspect.Input {
	if r.env.Access == nil || !r.env.Access.NamesShoot() {
		return nil
	}
	if gap := s.Gap(inspect.InputNodes); gap != nil && kube.IsPermanent(gap.Err) {
		return []inspect.Input{inspect.InputNodes}
	}
	return nil
}

// unreachableInputs returns the inputs whose own cluster is down. The garden has answered, since it has the Shoot.
func unreachableInputs(s *inspect.Snapshot) (inputs []inspect.Input) {
	for _, gap := range s.Gaps {
		failed, isRequest := errors.AsType[*kube.Error](gap.Err)
		if isRequest && failed.Cluster != kube.GardenName && !kube.IsPermanent(failed) {
			inputs = append(inputs, gap.Input)
		}
	}
	return inputs
}

// invocation adds the flags that one repair passes on to the next.
func (r *repairRun) invocation(s *inspect.Snapshot) advice.Invocation {
	in := r.env.InvocationFor(s)
	if advice.Rereadable(r.exportPath) {
		in.NamedExport = r.exportPath
	}
	if r.BackupDir != "." {
		in.RepairFlags = words.Flag("--backup-dir", r.BackupDir)
	}
	return in
}

func (r *repairRun) advisor(s *inspect.Snapshot) advice.Advisor { return r.invocation(s).For(s) }
