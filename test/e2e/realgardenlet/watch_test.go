package realgardenlet

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// watcher runs check all the time, as an operator does, and fails the test for each kind of wrong answer.
type watcher struct {
	t     *testing.T
	shoot *landscape.RunningShoot
	log   io.Writer
	stop  func()

	// mutex is held during a check, so that an answer is judged by what was right all the while.
	mutex sync.Mutex
	right []validate.Verdict
	// whenIdle, if set, is the right verdict on the next migration.
	whenIdle validate.Verdict
	answers  int
	wrong    map[string]bool
}

// watch accepts these verdicts until the next call of accept.
func watch(t *testing.T, shoot *landscape.RunningShoot, right ...validate.Verdict) *watcher {
	t.Helper()
	w := &watcher{t: t, shoot: shoot, log: artifact(t, "check-"+shoot.Key.Name+".log"), wrong: map[string]bool{}}
	w.accept(right...)
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			w.mutex.Lock()
			defer w.mutex.Unlock()
			w.check(context.WithoutCancel(ctx))
		}, 200*time.Millisecond)
	})
	w.stop = sync.OnceFunc(func() {
		cancel()
		group.Wait()
		t.Logf("check has given %d answers for %s", w.answers, shoot.Key)
	})
	t.Cleanup(w.stop)
	return w
}

// accept replaces the right verdicts, and puts them to the test at once.
func (w *watcher) accept(right ...validate.Verdict) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.right = right
	w.check(w.t.Context())
}

func (w *watcher) acceptWhenIdle(right validate.Verdict) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.whenIdle = right
}

// repair expects stop before the command, its exit code 0, and go from then on.
func (w *watcher) repair(command string) {
	w.t.Helper()
	w.accept(validate.Stop)
	w.accept(validate.Stop, validate.Wait, validate.Unknown, validate.Go)
	_, _ = fmt.Fprintf(w.log, "$ %s\n%s", command, expect.Paste(w.t, land(), command, 0))
	w.accept(validate.Go)
}

func (w *watcher) check(ctx context.Context) {
	w.answers++
	item, err := expect.RunCheck(ctx, w.shoot)
	if err != nil {
		w.report(err.Error(), "")
		return
	}
	answer := fmt.Sprintf("%s in stage %s, %v %+v %s", item.Verdict, item.Stage, item.Failed, item.Machines, item.Unknown)
	_, _ = fmt.Fprintln(w.log, time.Now().Format("15:04:05.000"), answer)
	keepsAll := item.Machines.Lost+item.Machines.Stuck+item.Machines.AtRisk == 0
	// While the source is half emptied, nobody knows whether gardenlet gets to the end.
	isEmptying := item.Verdict == validate.Wait && item.Stage == inspect.StageMigrating && slices.Equal(item.Failed, []string{validate.IncompleteState})
	isRight := slices.Contains(w.right, item.Verdict) || (isEmptying && slices.Contains(w.right, validate.Go))
	if w.whenIdle != "" && item.Stage == inspect.StageIdle {
		isRight = item.Verdict == w.whenIdle
	}
	if !isRight || (item.Verdict == validate.Go && !keepsAll) {
		w.report(fmt.Sprintf("want %v from check, got %s", w.right, answer), fmt.Sprintf("%+v", item.Findings))
	}
}

func (w *watcher) report(kind, details string) {
	if !w.wrong[kind] {
		w.wrong[kind] = true
		w.t.Errorf("%s %s: %s\n%s", time.Now().Format("15:04:05.000"), w.shoot.Key, kind, details)
	}
}
