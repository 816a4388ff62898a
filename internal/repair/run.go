package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair/hold"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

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
var ErrStateKeepsChanging = errors.New(
	"the state changes again after each repair: find out what writes it, most likely the provider extension")

var thenRunAgain = advice.Step{Text: "Then run this command again at once."}

// repairRun is one call of Run.
type repairRun struct {
	Options
	env      *source.Env
	deadline time.Time
	// exportPath is the file that Plan.Export is from.
	exportPath string
	// rescuePath is the file of Plan.EarlierRescue.
	rescuePath string

	// hold is nil unless this run keeps machine-controller-manager stopped. heldShoot is the shoot as it was then.
	hold      *hold.Hold
	heldShoot *inspect.Snapshot
	// isPrecaution is passed in planner.OwnHold.
	isPrecaution bool
	// isHoldUnplanned is true from an early hold until the first plan after it.
	isHoldUnplanned bool

	// objectsLeft is how many machine objects the source seed has had since deletedAt.
	objectsLeft int
	deletedAt   time.Time

	outcome source.Outcome
	// rounds counts the plans that were written.
	rounds  int
	applied bool
	// latest is the shoot as the last round has read it, or as an early hold has.
	latest *inspect.Snapshot
	// settledAt is the time from which a plan without writes proves that the writes have held.
	settledAt time.Time
	// shown and awaited are what the observer was last told. shown is nil before the first plan.
	shown   []string
	awaited advice.Step
}

// Run plans how to fix one shoot's machine state. With Apply, it writes and plans again until a plan is empty.
func Run(ctx context.Context, env *source.Env, o Options) (*Result, error) {
	r := &repairRun{Options: o, env: env, deadline: env.Clock.Now().Add(o.Timeout)}
	result, err := r.run(ctx)
	isHeld := r.hold != nil
	r.leaveHold(ctx)
	r.leaveEvent(ctx, result)
	if err == nil || !r.applied {
		return result, err
	}
	return nil, unfinished(err, isHeld)
}

// unfinished adds the steps for a run that has failed after a write.
func unfinished(err error, isHeld bool) error {
	steps := []advice.Step{{Text: "The repair is not finished. Run this command again at once."}}
	if refusal, isRefusal := errors.AsType[*planner.RefusalError](err); isRefusal {
		steps = refusal.Steps
	}
	if isHeld {
		steps = append(steps, advice.Step{
			Text: "Until it is finished, machine-controller-manager stays stopped, unless a retry of the restore starts it.",
		})
	}
	return &planner.RefusalError{Reason: err.Error(), Steps: steps, Err: err}
}

func (r *repairRun) run(ctx context.Context) (*Result, error) {
	for isFirst := true; ; isFirst = false {
		result, err := r.round(ctx, isFirst)
		if result != nil || err != nil {
			return result, err
		}
	}
}

// round reads and plans once, and acts on the plan. If it returns neither a result nor an error, another round follows.
func (r *repairRun) round(ctx context.Context, isFirst bool) (*Result, error) {
	if err := r.checkHold(ctx); err != nil && !errors.Is(err, hold.ErrEnded) {
		return nil, err
	}
	isSettled := !r.env.Clock.Now().Before(r.settledAt)
	s, plan, err := r.readAndPlan(ctx, isFirst)
	if err != nil {
		hasBegun := !isFirst || r.hold != nil
		if hasBegun && isOutage(err) {
			return nil, r.wait(ctx, advice.Step{Text: "Wait until the clusters can be read again: " + err.Error()}, repairPollInterval)
		}
		return nil, err
	}
	r.latest = s
	isUrgent := r.isUrgent(plan)
	r.isHoldUnplanned = false

	if r.Apply && plan.MayBeRoutine() {
		r.trackDeletion(s)
		if r.env.Clock.Since(r.deletedAt) < stalledDeletionTime {
			r.Plan.Memory.RememberWatched(plan)
			r.announce(advice.Step{Text: "Wait for gardenlet to empty " + s.SeedName()})
			return nil, source.Sleep(ctx, r.env.Clock, repairPollInterval)
		}
	}
	if !isUrgent && !isSettled {
		return nil, source.Sleep(ctx, r.env.Clock, repairPollInterval)
	}
	r.show(s, plan)
	if !r.Apply || plan.Empty() {
		return r.result(s, plan), nil
	}
	return nil, r.carryOut(ctx, s, plan)
}

// isUrgent reports whether the plan is carried out before the last writes have settled.
func (r *repairRun) isUrgent(plan *planner.Plan) bool {
	isHoldNew := r.hold == nil || r.isHoldUnplanned
	if plan.Hold && isHoldNew {
		return true
	}
	return r.rounds <= quickRounds && (plan.HasWrites() || plan.Wait != nil)
}

// show passes the first plan to the observer, and each later one with a write that is new.
func (r *repairRun) show(s *inspect.Snapshot, plan *planner.Plan) {
	isFirst := r.shown == nil
	writes := describeWrites(plan)
	isNew := func(write string) bool { return !slices.Contains(r.shown, write) }
	if isFirst || slices.ContainsFunc(writes, isNew) {
		r.shown = append([]string{}, writes...)
		r.Observer.Planned(s, plan, isFirst)
	}
}

// trackDeletion notes when the number of objects in the source seed has last changed.
func (r *repairRun) trackDeletion(s *inspect.Snapshot) {
	if left := planner.CountObjects(s.Objects); left != r.objectsLeft {
		r.objectsLeft, r.deletedAt = left, r.env.Clock.Now()
	}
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
		return planner.Refuse("the repair needs the migration to go on, but gardenlet has stopped retrying it",
			advice.Step{Text: "Retry the migration", Command: r.advisor(s).Operation("retry")}, thenRunAgain)
	}
	if r.IsUnattended && len(plan.Drained) > 0 && len(plan.Recreated) == 0 {
		return planner.Refuse("the repair would let Gardener drain and delete "+words.Count(len(plan.Drained), "machine"),
			advice.Step{Text: "See its plan", Command: r.advisor(s).Plugin("repair")})
	}
	err := r.write(ctx, s, plan)
	r.rememberTried(plan, err == nil || errors.Is(err, errNoNamespace))
	switch {
	case errors.Is(err, errNoNamespace):
		step := advice.Step{Text: "Wait for gardenlet to create the control plane namespace in " + s.SeedName()}
		return r.wait(ctx, step, r.pollInterval(s))
	case isOutdated(err):
		return r.countRound(err)
	case err != nil:
		return err
	case !plan.HasWrites() && plan.Wait != nil:
		return r.wait(ctx, *plan.Wait, r.pollInterval(s))
	}
	if err := r.countRound(nil); err != nil {
		return err
	}
	mayBeUndone := s.Stage().UnderWay() || plan.Hold
	if plan.HasWrites() && plan.Wait == nil && mayBeUndone {
		r.settledAt = r.env.Clock.Now().Add(settleTime)
		return source.Sleep(ctx, r.env.Clock, repairPollInterval)
	}
	return nil
}

// countRound fails once too many plans have been written. writeErr is that of the last one, or nil.
func (r *repairRun) countRound(writeErr error) error {
	r.rounds++
	switch {
	case r.rounds <= maxRepairRounds:
		return nil
	case writeErr != nil:
		return fmt.Errorf("%w. The last write failed: %w", ErrStateKeepsChanging, writeErr)
	default:
		return ErrStateKeepsChanging
	}
}

// pollInterval is short only while machine-controller-manager exists, and anyone can start it.
func (r *repairRun) pollInterval(s *inspect.Snapshot) time.Duration {
	if r.hold != nil || (s.Controller == nil && s.Gap(inspect.InputController) == nil) {
		return source.MinPollInterval
	}
	return repairPollInterval
}

func (r *repairRun) wait(ctx context.Context, step advice.Step, interval time.Duration) error {
	if !r.env.Clock.Now().Before(r.deadline) {
		return planner.Refuse(fmt.Sprintf("timed out after %s, and the machines are not safe yet", r.Timeout),
			advice.Step{Text: "Run this command again. It has yet to do this: " + step.Text + ".", Command: step.Command})
	}
	r.announce(step)
	return source.Sleep(ctx, r.env.Clock, interval)
}

func (r *repairRun) announce(step advice.Step) {
	if step != r.awaited {
		r.awaited = step
		r.Observer.Waiting(step)
	}
}
