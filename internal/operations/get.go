package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// GetOptions are the options of Get.
type GetOptions struct {
	Selection
	// From, if set, is the only copy to read.
	From inspect.Source
	// Machine, if set, selects the shoots that have it, each with the first copy that does.
	Machine source.MachineSelector
	// Watch, if set, gets the result of each read until the context ends or it returns an error.
	Watch func(*GetResult) error
}

// ShootCopy is a shoot with one of its copies. Copy is nil if it has none.
type ShootCopy struct {
	Shoot *inspect.Snapshot
	Copy  *inspect.Copy
}

// GetResult has the selected shoots, each with the copy to show.
type GetResult struct {
	Outcome
	Shoots []ShootCopy
}

// IsPartial reports whether a read has failed, so that what is absent from the result may still exist.
func (r *GetResult) IsPartial() bool {
	return slices.ContainsFunc(r.Errors, func(err error) bool {
		var gap *source.GapError
		var request *kube.Error
		return errors.As(err, &gap) || errors.As(err, &request)
	})
}

// Get reads the copies of the selected shoots.
func Get(ctx context.Context, env *Env, o GetOptions) (*GetResult, error) {
	if o.Watch != nil {
		last := &GetResult{}
		return last, watch(ctx, env, &o, last)
	}
	return getOnce(ctx, env, &o)
}

// watch polls, because a shoot's objects are in several clusters, and move between them. It leaves the errors of
// the latest read in last.
func watch(ctx context.Context, env *Env, o *GetOptions, last *GetResult) error {
	quiet := *env
	quiet.Progress = nil
	for isFirst := true; ctx.Err() == nil; isFirst = false {
		start := env.Clock.Now()
		result, err := getOnce(ctx, &quiet, o)
		switch {
		case err == nil:
		case errors.Is(err, context.Canceled):
			return nil
		case isFirst:
			return err
		case kube.IsPermanent(err) && !errors.Is(err, source.ErrNotFound):
			return err
		default:
			result = &GetResult{Outcome: Outcome{Errors: []error{err}}}
		}
		last.Errors = result.Errors
		// A named shoot stays in view when it leaves the seed of the selection.
		if o.Name != "" && o.Seed != "" && len(result.Shoots) == 1 {
			o.Selection = Selection{Namespace: result.Shoots[0].Shoot.Namespace, Name: o.Name}
		}
		if err := o.Watch(result); err != nil {
			return err
		}
		_ = sleep(ctx, env.Clock, pollInterval(env.Clock.Since(start)))
	}
	return nil
}

func getOnce(ctx context.Context, env *Env, o *GetOptions) (*GetResult, error) {
	result := &GetResult{}
	shoots, err := result.load(ctx, env, o.Selection, env.query(o.Selection, copyInputs(o.From)...))
	if err != nil {
		return nil, err
	}
	for _, s := range shoots {
		selected := selectCopy(s, o.From)
		result.failOnGaps(s.Gaps)
		if o.From == inspect.SourceNodes {
			result.warnOfUnnamedNodes(s)
		}
		for _, c := range s.Copies {
			if o.From == "" || c == selected {
				result.fail(checkDecoded(s, c))
			}
		}
		if selected == nil && o.From != "" && !o.IsSet() && (len(shoots) == 1 || len(o.Names) > 0) {
			result.fail(noCopyError(s, o.From))
		}
		if o.Machine != "" {
			if selected = copyWithMachine(s, selected, o); selected == nil {
				continue
			}
		}
		result.Shoots = append(result.Shoots, ShootCopy{Shoot: s, Copy: selected})
	}
	if o.Machine != "" && len(result.Shoots) == 0 {
		result.fail(fmt.Errorf("%q is not the name, node or providerID of a machine in what was read of %s", o.Machine, words.Count(len(shoots), "shoot")))
	}
	return result, nil
}

func copyWithMachine(s *inspect.Snapshot, selected *inspect.Copy, o *GetOptions) *inspect.Copy {
	candidates := []*inspect.Copy{selected}
	if o.From == "" {
		candidates = append(candidates, s.Copies...)
	}
	if i := slices.IndexFunc(candidates, func(c *inspect.Copy) bool { return c != nil && len(o.Machine.Select(s, c)) > 0 }); i >= 0 {
		return candidates[i]
	}
	return nil
}
