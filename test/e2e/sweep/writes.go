package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

var errInjected = errors.New("injected failure")

// leadTimeout ends a wait for the actors' writes when they have none left to make.
const leadTimeout = 2 * time.Second

// stallTime is a little less than repair watches a deletion that stands still.
const stallTime = 4 * time.Second

// componentTime stands for the minutes that a restore takes until the API server runs, and from then until it reaches the
// machines. Without the webhook, migrate --repair needs the first to put the state back, and the second to read the Nodes.
const componentTime = 10 * time.Second

// turns lets the actors write one at a time, and finds the events that are due.
type turns struct {
	// turn is held during each write and each event.
	turn sync.Mutex
	// writes counts those of both actors. It is 0 until the schedule begins.
	writes atomic.Int32
	// milestones counts the events, and the first two visits of each step.
	milestones atomic.Int32
	isOn       atomic.Bool

	// The other fields belong to the holder of turn.
	step      gardenlet.Step
	visits    map[gardenlet.Step]int
	pending   []pendingEvent
	lastWrite time.Time
	// isFailing is true from an Event that lasts until the next step.
	isFailing bool
	// isPartlyEmptied is true once a save would lack a machine that gardenlet has deleted.
	isPartlyEmptied bool
	// deferred run before the next write that they accept.
	deferred []func(landscape.Request) (isDone bool)
}

type pendingEvent struct {
	Event
	// seen counts the actor's writes since the point's step was entered.
	seen int
}

// begin starts to count steps and writes.
func (r *run) begin() {
	r.step, r.visits = beforeBinding, map[gardenlet.Step]int{}
	for _, e := range r.Events {
		r.pending = append(r.pending, pendingEvent{Event: e})
	}
	for i, s := range spans {
		if position(s.step) == i {
			r.shoot.Gardenlet.Before(s.step, func(context.Context) error {
				// Gardener takes minutes to get here. If every retry were this fast, each would stop
				// machine-controller-manager before it has reported a machine.
				if visit := r.enter(s.step); s.step == gardenlet.DeployMCM && visit > 2 {
					time.Sleep(r.patience() / 8)
				} else if (s.step == gardenlet.DeployAPIServer || s.step == gardenlet.DeployMCM) && visit == 1 && r.Unattended {
					time.Sleep(componentTime)
				}
				return nil
			})
		}
	}
	r.isOn.Store(true)
}

func (r *run) enter(step gardenlet.Step) (visit int) {
	r.turn.Lock()
	defer r.turn.Unlock()
	// A rolling shoot is still being reconciled when it is bound.
	if r.step == beforeBinding && step != gardenlet.BeginMigrate {
		return 0
	}
	r.step, r.isFailing = step, false
	if r.visits[step]++; r.visits[step] <= 2 {
		r.milestones.Add(1)
	}
	r.logf("gardenlet: %s (visit %d)", step, r.visits[step])
	switch step {
	case gardenlet.SaveState:
		// A retry of gardenlet can stop machine-controller-manager, and the extension starts it again only in its next pass.
		r.shoot.Extension.SetTimeout(r.patience() / 4)
	case gardenlet.BeginMigrate:
		// Two single failures can do what one cannot.
		if r.visits[gardenlet.DeleteMachines] > 0 {
			r.noteEmptiedSource()
		}
	case gardenlet.DeployNamespace:
		r.release()
	}
	return r.visits[step]
}

// takeDue counts a write, and removes the events that are due before it. actor is empty outside of gardenlet's steps.
func (r *run) takeDue(actor landscape.Actor) (due []Event) {
	for i := range r.pending {
		e := &r.pending[i]
		if e.At.Actor == actor && (r.visits[e.At.Step] >= e.At.Visit || (actor == "" && e.At.Step == r.step)) {
			e.seen++
		}
		if e.seen == e.At.Write {
			due = append(due, e.Event)
		}
	}
	r.pending = slices.DeleteFunc(r.pending, func(e pendingEvent) bool { return e.seen == e.At.Write })
	return due
}

// forgetAttempt takes back the count of an attempt whose first write has lost a race with controller-manager.
// That happens only in some runs, and would move the later points.
func (r *run) forgetAttempt() {
	for i := range r.pending {
		if e := &r.pending[i]; e.At.Actor == landscape.ActorGardenlet && e.seen > 0 {
			e.seen--
		}
	}
	r.visits[r.step]--
}

// reach runs the events of a point outside of gardenlet's steps.
func (r *run) reach(step gardenlet.Step) {
	r.turn.Lock()
	defer r.turn.Unlock()
	r.step = step
	for _, e := range r.takeDue("") {
		r.fire(e)
	}
}

// onWrite implements landscape.WriteHook.
func (r *run) onWrite(ctx context.Context, actor landscape.Actor, write landscape.Request, send func() ([]byte, error)) error {
	if !r.isOn.Load() || gardenlet.IsProgressReport(ctx) {
		_, _ = send()
		return nil
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.isFailing && actor == landscape.ActorGardenlet && write.Resource != "shoots" {
		return errInjected
	}
	r.deferred = slices.DeleteFunc(r.deferred, func(run func(landscape.Request) bool) bool { return run(write) })
	var interruption *Event
	for _, e := range r.takeDue(actor) {
		if e.Kind == Fail || e.Kind == Restart {
			interruption = &e
		} else {
			r.fire(e)
		}
	}

	r.writes.Add(1)
	if r.step == gardenlet.DeleteMachines && (interruption != nil || time.Since(r.lastWrite) > stallTime) {
		r.record(func() { r.DeletionStalled = true })
	}
	r.lastWrite = time.Now()
	point := r.describe(actor, write)
	r.record(func() { r.Points[point] = r.Points[point] || interruption != nil })
	if interruption == nil || interruption.Written {
		if write.Resource == "deployments" && !r.shoot.MCMRunning(r.lane.destination) {
			r.uncheckedStart.Store(r.isDown(webhook.PathController))
		}
		_, err := send()
		r.logf("  %s %s", point, write.Name)
		r.noteRefusal(err)
		if apierrors.IsConflict(err) && write.Resource == "shoots" {
			r.forgetAttempt()
		}
	}
	if write.Resource == "namespaces" && write.Verb == "create" {
		r.applyGuards()
	}
	if interruption == nil {
		return nil
	}
	r.logf("  %s %s: INTERRUPTED", point, write.Name)
	r.fire(*interruption)
	return errInjected
}

// describe names the kind of a write.
func (r *run) describe(actor landscape.Actor, write landscape.Request) string {
	cluster := map[string]string{r.lane.source.Name: "source", r.lane.destination.Name: "destination", r.lane.land.Garden.Name: "garden"}[write.Cluster]
	return fmt.Sprintf("%s in the %s: %s %s", actor, cluster, write.Verb, strings.TrimSuffix(write.Resource+"/"+write.Subresource, "/"))
}

// awaitWrites waits until the actors have made that many more writes, or have stopped making any.
func (r *run) awaitWrites(ctx context.Context, count int) {
	seen, end, lastWrite := r.writes.Load(), r.writes.Load()+int32(count), time.Now()
	_ = wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) {
		if now := r.writes.Load(); now != seen {
			seen, lastWrite = now, time.Now()
		}
		return seen >= end || time.Since(lastWrite) > leadTimeout, nil
	})
}
