package get

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type options struct {
	source.Selection
	// From, if set, is the only copy to read.
	From inspect.Source
	// Machine, if set, selects the shoots that have it, each with the first copy that does.
	Machine machineSelector
	// RiskOfOne and RiskOfMany ask for the forecast, and the reads that only it needs, for a single shoot and for any other selection.
	RiskOfOne, RiskOfMany bool
	// OnRead, if set, gets the result of each read until the context ends or it returns an error.
	OnRead func(*reading) error
}

func (o *options) wantsRisk(isOne bool) bool {
	if isOne && !o.Many() {
		return o.RiskOfOne
	}
	return o.RiskOfMany
}

// shootCopy is a shoot with one of its copies. Copy is nil if it has none.
type shootCopy struct {
	Shoot *inspect.Snapshot
	Copy  *inspect.Copy
	outlook
	Advisor advice.Advisor
}

// reading has the selected shoots, each with the copy to show.
type reading struct {
	source.Outcome
	Shoots []shootCopy
}

// isPartial reports whether a read has failed, so that what is absent from the result may still exist.
func (r *reading) isPartial() bool {
	return slices.ContainsFunc(r.Errors, func(err error) bool {
		var gap *source.GapError
		var request *kube.Error
		return errors.As(err, &gap) || errors.As(err, &request)
	})
}

// read reads the copies of the selected shoots.
func read(ctx context.Context, env *source.Env, o options) (*reading, error) {
	if o.OnRead != nil {
		last := &reading{}
		return last, watch(ctx, env, &o, last)
	}
	return getOnce(ctx, env, &o)
}

func getOnce(ctx context.Context, env *source.Env, o *options) (*reading, error) {
	result := &reading{}
	inputs := source.CopyInputs(o.From)
	if o.From == "" && o.wantsRisk(o.Name != "") {
		inputs = append(inputs, controllerInputs...)
	}
	shoots, err := env.LoadEach(ctx, o.Selection, env.Query(o.Selection, inputs...), &result.Outcome)
	if err != nil {
		return nil, err
	}
	for _, s := range shoots {
		selected := source.SelectCopy(s, o.From)
		knowsControllers := !excuseControllerGaps(s) && (o.From == "" || env.Access == nil)
		result.FailOnGaps(s.Gaps)
		if o.From == inspect.SourceNodes {
			result.WarnOfUnnamedNodes(s)
		}
		for _, c := range s.Copies {
			if o.From == "" || c == selected {
				result.Fail(source.CheckDecoded(s, c))
			}
		}
		if selected == nil && o.From != "" && !o.IsGroup() && (len(shoots) == 1 || len(o.Names) > 0) {
			result.Fail(source.NoCopyError(s, o.From))
		}
		if o.Machine != "" {
			selected = copyWithMachine(s, selected, o)
			if selected == nil {
				continue
			}
		}
		shoot := shootCopy{Shoot: s, Copy: selected, outlook: outlook{Risk: riskUnknown}, Advisor: env.Advisor(s)}
		if o.wantsRisk(len(shoots) == 1) {
			shoot.outlook = outlookOf(s, knowsControllers)
		}
		result.Shoots = append(result.Shoots, shoot)
	}
	if o.Machine != "" && len(result.Shoots) == 0 {
		result.Fail(fmt.Errorf("%q is not the name, node or providerID of a machine in what was read of %s",
			o.Machine, words.Count(len(shoots), "shoot")))
	}
	return result, nil
}

// controllerInputs say where machine-controller-manager runs. Only the Risk needs them, so the user need not have the rights.
var controllerInputs = []inspect.Input{inspect.InputController, inspect.InputOtherSeeds}

// excuseControllerGaps keeps a failed read of controllerInputs from being an error, and reports whether there was one.
func excuseControllerGaps(s *inspect.Snapshot) (hasFailed bool) {
	for i := range s.Gaps {
		if gap := &s.Gaps[i]; gap.Failed && slices.Contains(controllerInputs, gap.Input) {
			gap.Failed, hasFailed = false, true
		}
	}
	return hasFailed
}

func copyWithMachine(s *inspect.Snapshot, selected *inspect.Copy, o *options) *inspect.Copy {
	candidates := []*inspect.Copy{selected}
	if o.From == "" {
		candidates = append(candidates, s.Copies...)
	}
	if i := slices.IndexFunc(candidates, func(c *inspect.Copy) bool { return c != nil && len(o.Machine.Select(s, c)) > 0 }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// watch leaves the errors of the latest read in last.
func watch(ctx context.Context, env *source.Env, o *options, last *reading) (err error) {
	env = env.ForPolls()
	isFirst := true
	// Only an interruption ends the polls, and that is no error.
	_ = source.Poll(ctx, env.Clock, source.NoTimeout, func(ctx context.Context) (time.Duration, bool) {
		start := env.Clock.Now()
		result, readErr := getOnce(ctx, env, o)
		switch {
		case readErr == nil:
		case errors.Is(readErr, context.Canceled):
			return 0, true
		case isFirst, kube.IsPermanent(readErr) && !errors.Is(readErr, source.ErrNotFound):
			err = readErr
			return 0, true
		default:
			result = &reading{Outcome: source.Outcome{Errors: []error{readErr}}}
		}
		isFirst, last.Errors = false, result.Errors
		// A named shoot stays in view when it leaves the seed of the selection.
		if o.Name != "" && o.Seed != "" && len(result.Shoots) == 1 {
			o.Selection = source.Selection{Namespace: result.Shoots[0].Shoot.Namespace, Name: o.Name}
		}
		err = o.OnRead(result)
		return source.PollInterval(env.Clock.Since(start)), err != nil
	})
	return err
}
