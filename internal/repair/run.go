package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options are the options of Run.
type Options struct {
	source.Selection
	// Nodes makes it an error if the Nodes cannot be read. They are tried in any case.
	Nodes bool
	// Exports, if set, has the export that becomes the saved state.
	Exports *store.Exports
	// Plan is passed to the planner, with what the operation knows added.
	Plan planner.Options
	// Apply needs an Env with Access.
	Apply     bool
	BackupDir string
	// Timeout bounds how long a repair waits for gardenlet and the extension.
	Timeout  time.Duration
	Observer Observer
}

// Observer is told of each step of a repair as it happens.
type Observer interface {
	// Planned is called for the first plan, and for each later one with other writes.
	Planned(s *inspect.Snapshot, plan *planner.Plan, isFirst bool)
	// BackedUp is called before the first write of a plan. If it fails, nothing is written.
	// undoCommand is empty if the edits only add copies, or record a rescue.
	BackedUp(paths []string, undoCommand string) error
	Applied(step string)
	// Waiting is called once for each thing that the repair waits for.
	Waiting(step planner.Step)
}

// Result is the shoot as it was last read, with what is left to do.
type Result struct {
	source.Outcome
	Shoot *inspect.Snapshot
	Plan  *planner.Plan
	// Applied says that an earlier plan was written.
	Applied bool
	// VerifyCommand tells which VMs were lost. It is set after a rescue.
	VerifyCommand string
	Advisor       advice.Advisor
}

const (
	// maxRepairRounds bounds how often a plan is applied, since a running gardenlet can undo it.
	maxRepairRounds = 10
	// quickRounds are written again at once. The others wait, to outlast a writer that undoes them for a while.
	quickRounds = 3
	// settleTime lets a write that gardenlet or the extension had already begun arrive before the last read.
	settleTime = 2 * time.Second
	// repairPollInterval is far shorter than the 1.2 seconds from the controller's start to its first deletion.
	repairPollInterval = 300 * time.Millisecond
	// stalledDeletionTime is how long gardenlet's deletion in the source may stand still before a repair finishes it.
	stalledDeletionTime = 5 * time.Second
)

// ErrStateKeepsChanging is returned by Run if something undoes each of its rounds.
var ErrStateKeepsChanging = errors.New("the state changes again after each repair: find out what writes it, most likely the provider extension")

// repairRun is one call of Run.
type repairRun struct {
	Options
	env      *source.Env
	deadline time.Time
	// exportPath is the file that Plan.Export is from.
	exportPath string
	// rescuePath is the file of Plan.EarlierRescue.
	rescuePath string
	// hold is nil unless this run keeps machine-controller-manager stopped. held is the shoot as it was then.
	hold *controllerHold
	held *inspect.Snapshot
	// objectsLeft is how many machine objects the source seed has had since deletedAt.
	objectsLeft int
	deletedAt   time.Time

	outcome source.Outcome
	// rounds counts the plans that were written.
	rounds  int
	applied bool
	// settled is the time from which a plan without writes proves that the writes have held.
	settled time.Time
	// shown and awaited are what the observer was last told. shown is nil before the first plan.
	shown   []string
	awaited planner.Step
}

// Run plans how to fix one shoot's machine state. With Apply, it writes and plans again until a plan is empty.
func Run(ctx context.Context, env *source.Env, o Options) (*Result, error) {
	r := &repairRun{Options: o, env: env, deadline: env.Clock.Now().Add(o.Timeout)}
	result, err := r.run(ctx)
	isHeld := r.hold != nil
	r.leaveHold(ctx)
	if err == nil || !r.applied {
		return result, err
	}
	unfinished := &planner.RefusalError{Reason: err.Error(), Err: err}
	var refusal *planner.RefusalError
	if errors.As(err, &refusal) {
		unfinished.Steps = refusal.Steps
	} else {
		unfinished.Steps = []planner.Step{{Text: "The repair is not finished. Run this command again at once."}}
	}
	if isHeld {
		unfinished.Steps = append(unfinished.Steps, planner.Step{Text: "Until it is finished, machine-controller-manager stays stopped, unless a retry of the restore starts it."})
	}
	return nil, unfinished
}

func (r *repairRun) run(ctx context.Context) (*Result, error) {
	for isFirst := true; ; isFirst = false {
		if err := r.checkHold(ctx); err != nil && !errors.Is(err, errHoldEnded) {
			return nil, err
		}
		isSettled := !r.env.Clock.Now().Before(r.settled)
		s, plan, err := r.plan(ctx, isFirst)
		if err != nil && (!isFirst || r.hold != nil) && isOutage(err) {
			if err = r.wait(ctx, planner.Step{Text: "Wait until the clusters can be read again: " + err.Error()}, repairPollInterval); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		wasStoppedEarly := r.Plan.BeforeHold != nil
		r.Plan.BeforeHold = nil
		isQuick := r.rounds <= quickRounds && (plan.HasWrites() || plan.Wait != nil)
		switch isUrgent := isQuick || (plan.Hold && (r.hold == nil || wasStoppedEarly)); {
		case r.Apply && plan.MayBeRoutine() && r.deletionAdvances(s):
			r.Plan = r.Plan.Watching(plan)
			r.announce(planner.Step{Text: "Wait for gardenlet to empty " + s.SeedName()})
			err = source.Sleep(ctx, r.env.Clock, repairPollInterval)
		case !isUrgent && !isSettled:
			err = source.Sleep(ctx, r.env.Clock, repairPollInterval)
		case !r.Apply || plan.Empty():
			r.show(s, plan)
			return r.result(s, plan), nil
		default:
			r.show(s, plan)
			err = r.carryOut(ctx, s, plan)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *repairRun) show(s *inspect.Snapshot, plan *planner.Plan) {
	isFirst := r.shown == nil
	if writes := describeWrites(plan); isFirst || (plan.HasWrites() && !isSubset(writes, r.shown)) {
		r.shown = append([]string{}, writes...)
		r.Observer.Planned(s, plan, isFirst)
	}
}

// deletionAdvances reports whether the source seed has lost objects lately, or has not been watched for long yet.
func (r *repairRun) deletionAdvances(s *inspect.Snapshot) bool {
	if left := len(s.Objects.Deployments) + len(s.Objects.Sets) + len(s.Objects.Machines); left != r.objectsLeft {
		r.objectsLeft, r.deletedAt = left, r.env.Clock.Now()
	}
	return r.env.Clock.Since(r.deletedAt) < stalledDeletionTime
}

// isOutage reports whether a read has failed that may succeed later.
func isOutage(err error) bool {
	var refusal *planner.RefusalError
	if errors.As(err, &refusal) && refusal.Err == nil {
		return false
	}
	return !kube.IsPermanent(err) && !errors.Is(err, context.Canceled)
}

func describeWrites(plan *planner.Plan) []string {
	changes := words.Map(slices.Concat(plan.Changes, plan.Deletions), func(c planner.Change) string { return c.Summary })
	return append(changes, words.Map(plan.Edits, func(e planner.Edit) string { return e.Summary })...)
}

func isSubset(part, all []string) bool {
	return !slices.ContainsFunc(part, func(item string) bool { return !slices.Contains(all, item) })
}

func (r *repairRun) result(s *inspect.Snapshot, plan *planner.Plan) *Result {
	result := &Result{Outcome: r.outcome, Shoot: s, Plan: plan, Applied: r.applied, Advisor: r.advisor(s)}
	if r.rescuePath != "" {
		result.VerifyCommand = result.Advisor.InGarden("verify", append(words.Flag("--against", r.rescuePath), "--wait")...)
	}
	result.Found = !plan.Empty() || !plan.Complete()
	if plan.Empty() && plan.Unknown != nil {
		result.Fail(plan.Unknown)
	}
	return result
}

// carryOut does the next part of a plan: its writes, or else its wait, or else its release.
func (r *repairRun) carryOut(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) error {
	if !plan.HasWrites() && plan.Wait != nil && plan.GaveUp {
		return &planner.RefusalError{Reason: "the repair needs the migration to go on, but gardenlet has stopped retrying it", Steps: []planner.Step{
			{Text: "Retry the migration", Command: r.advisor(s).Operation("retry")}, {Text: "Then run this command again at once."},
		}}
	}
	err := r.write(ctx, s, plan)
	r.Plan = r.Plan.Next(plan, err == nil || errors.Is(err, errNoNamespace))
	switch {
	case errors.Is(err, errNoNamespace):
		return r.wait(ctx, planner.Step{Text: "Wait for gardenlet to create the control plane namespace in " + s.SeedName()}, r.pollInterval(s))
	case err != nil && !isOutdated(err):
		return err
	case err == nil && !plan.HasWrites() && plan.Wait != nil:
		return r.wait(ctx, *plan.Wait, r.pollInterval(s))
	}

	r.rounds++
	switch {
	case r.rounds > maxRepairRounds && err != nil:
		return fmt.Errorf("%w. The last write failed: %w", ErrStateKeepsChanging, err)
	case r.rounds > maxRepairRounds:
		return ErrStateKeepsChanging
	case err == nil && plan.HasWrites() && plan.Wait == nil && (s.Stage().UnderWay() || plan.Hold):
		r.settled = r.env.Clock.Now().Add(settleTime)
		return source.Sleep(ctx, r.env.Clock, repairPollInterval)
	default:
		return nil
	}
}

// pollInterval is short only while machine-controller-manager exists, and anyone can start it.
func (r *repairRun) pollInterval(s *inspect.Snapshot) time.Duration {
	if r.hold != nil || (s.Controller == nil && s.Gap(inspect.InputController) == nil) {
		return source.MinPollInterval
	}
	return repairPollInterval
}

func (r *repairRun) wait(ctx context.Context, step planner.Step, interval time.Duration) error {
	if !r.env.Clock.Now().Before(r.deadline) {
		return &planner.RefusalError{
			Reason: fmt.Sprintf("timed out after %s, and the machines are not safe yet", r.Timeout),
			Steps:  []planner.Step{{Text: "Run this command again. It has yet to do this: " + step.Text + ".", Command: step.Command}},
		}
	}
	r.announce(step)
	return source.Sleep(ctx, r.env.Clock, interval)
}

func (r *repairRun) announce(step planner.Step) {
	if step != r.awaited {
		r.awaited = step
		r.Observer.Waiting(step)
	}
}

func (r *repairRun) onApplied(step string) {
	r.applied = true
	r.Observer.Applied(step)
}

func (r *repairRun) write(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) error {
	applier := Applier{
		Garden: r.env.Access.Garden, Clock: r.env.Clock, Now: r.env.Stamp, OnApplied: r.onApplied,
		CheckStage: func(ctx context.Context) error {
			if err := r.checkStage(ctx, s); err != nil {
				return err
			}
			return r.checkHold(ctx)
		},
	}
	if s.Gap(inspect.InputWorker) == nil && s.ControlPlaneNamespace != "" && (s.SeedName() != "" || s.Worker != nil) {
		seed, err := r.env.Access.HostSeed(ctx, s.SeedName())
		if err != nil {
			return err
		}
		applier.Seed = seed
	}
	// The read has just checked the stage.
	if plan.Hold && r.hold == nil {
		if err := r.takeHold(ctx, s); err != nil {
			return err
		}
	}
	if err := r.backUp(ctx, s, plan); err != nil {
		return err
	}
	if plan.HasWrites() || plan.Wait != nil {
		return applier.Apply(ctx, s, plan)
	}

	if plan.Release {
		if err := applier.CheckStage(ctx); err != nil {
			return err
		}
		if err := r.releaseHold(ctx, s, plan.Start); err != nil {
			return err
		}
	}
	if plan.Unmark {
		r.applied = true
		return applier.Unmark(ctx, s)
	}
	return nil
}

func (r *repairRun) backUp(ctx context.Context, s *inspect.Snapshot, plan *planner.Plan) error {
	var paths, undoArgs []string
	for _, c := range plan.Backups {
		path, err := store.BackUp(ctx, r.BackupDir, s, c, r.env.Stamp())
		if err != nil {
			return fmt.Errorf("this plan was not applied, because %s could not be backed up: %w", c.Source, err)
		}
		paths = append(paths, path)
		r.outcome.WarnOfSecrets(s, c)
		if slices.ContainsFunc(plan.Edits, func(e planner.Edit) bool { return e.Before == c && !e.FollowsSeed }) {
			undoArgs = append(undoArgs, "--undo", words.ShellQuote(path))
		}
	}
	if plan.Rescue != nil {
		plan.Rescue.Time = r.env.Stamp().UTC().Truncate(time.Second)
		path, err := store.SaveRescue(ctx, r.BackupDir, plan.Rescue)
		if err != nil {
			return fmt.Errorf("this plan was not applied, because the list of its machines could not be saved: %w", err)
		}
		paths = append(paths, path)
		r.Plan.EarlierRescue, r.rescuePath = plan.Rescue, path
	}
	if len(paths) == 0 {
		return nil
	}
	undoCommand := ""
	if len(undoArgs) > 0 {
		undoCommand = r.advisor(s).Plugin("repair", append(undoArgs, "--apply")...)
	}
	return r.Observer.BackedUp(paths, undoCommand)
}
