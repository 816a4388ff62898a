package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// finalReadTimeout bounds the read after the timeout.
const finalReadTimeout = 4 * time.Second

// WaitOptions say how to follow migrations.
type WaitOptions struct {
	Timeout time.Duration
	// OnProgress is called after each poll that leaves a migration open.
	OnProgress func(Progress)
	// OnAlarm is called once for each new problem. Following continues, because a repair can still save the migration.
	OnAlarm func(shoot *inspect.Snapshot, problem string)
}

// Progress lists the migrations that have not ended.
type Progress struct {
	Total int
	Open  []*Verification
}

// TimeoutError means that migrations were still open at the timeout.
type TimeoutError struct {
	After time.Duration
	Open  int
	// AllFailed says that each of them already has a failed result.
	AllFailed bool
}

func (e *TimeoutError) Error() string {
	noun := "migration"
	if e.AllFailed {
		noun = "failed migration"
	}
	return fmt.Sprintf("timed out after %s, with %s not done", e.After, words.Count(e.Open, noun))
}

// waitForAll follows the migrations until each has ended.
func waitForAll(ctx context.Context, env *source.Env, all []*Verification, o *WaitOptions) error {
	env = env.ForPolls()
	open := slices.Clone(all)
	err := source.Poll(ctx, env.Clock, o.Timeout, func(ctx context.Context) (time.Duration, bool) {
		start := env.Clock.Now()
		Follow(ctx, env, open)
		for _, v := range open {
			// The report of the only shoot follows at once, so its last alarm would be a repeat.
			if alarm := v.alarm(); alarm != "" && alarm != v.lastAlarm && (!v.HasEnded || len(all) > 1) {
				o.OnAlarm(v.Shoot, alarm)
			}
			v.lastAlarm = v.alarm()
		}
		open = slices.DeleteFunc(open, func(v *Verification) bool { return v.HasEnded })
		if len(open) > 0 && ctx.Err() == nil {
			o.OnProgress(Progress{Total: len(all), Open: open})
		}
		return source.PollInterval(env.Clock.Since(start)), len(open) == 0
	})
	if errors.Is(err, source.ErrTimeout) {
		return timeOut(ctx, env, open, o.Timeout)
	}
	return err
}

// timeOut reads the open migrations once more, so that each has a current report.
func timeOut(ctx context.Context, env *source.Env, open []*Verification, after time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, finalReadTimeout)
	defer cancel()
	updateAll(ctx, env, open)
	open = slices.DeleteFunc(open, func(v *Verification) bool { return v.Err == nil && v.Report.Result == OK && v.Report.Moved })
	if len(open) == 0 {
		return nil
	}
	allFailed := !slices.ContainsFunc(open, func(v *Verification) bool { return !v.HasFailed() })
	return &TimeoutError{After: after, Open: len(open), AllFailed: allFailed}
}

// alarm returns what has gone wrong, or "".
func (v *Verification) alarm() string {
	if !v.HasFailed() {
		return ""
	}
	return cmp.Or(strings.Join(v.Report.Problems, " "), "Not every machine is kept.")
}
