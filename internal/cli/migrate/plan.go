package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// withinPlan returns the flags of a saved plan, with those of the command line that are at least as careful.
// --bind-until is left as planned, because both deadlines hold.
func withinPlan(planned, given migrate.Flags, set *pflag.FlagSet) (migrate.Flags, error) {
	isAmong := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
	}
	result := planned
	for _, flag := range []struct {
		name      string
		isCareful bool
		take      func()
	}{
		{"max-parallel", given.MaxParallel <= planned.MaxParallel, func() { result.MaxParallel = given.MaxParallel }},
		{"shoot-timeout", given.ShootTimeout.Duration <= planned.ShootTimeout.Duration, func() {
			result.ShootTimeout = given.ShootTimeout
		}},
		{"margin", given.Margin.Duration >= planned.Margin.Duration, func() { result.Margin = given.Margin }},
		{"repair", given.Repair == planned.Repair, func() {}},
		{"ignore", isAmong(given.Ignore, planned.Ignore), func() {}},
		{"suppress", isAmong(given.Suppress, planned.Suppress), func() {}},
		{"skip-secrets", planned.SkipSecrets || !given.SkipSecrets, func() { result.SkipSecrets = given.SkipSecrets }},
		{"fail-on", given.FailOn == planned.FailOn || given.FailOn == string(validate.Warning), func() { result.FailOn = given.FailOn }},
		{"strict", given.Strict || !planned.Strict, func() { result.Strict = given.Strict }},
		{"nodes", given.Nodes || !planned.Nodes, func() { result.Nodes = given.Nodes }},
	} {
		if !set.Changed(flag.name) {
			continue
		}
		if !flag.isCareful {
			return result, fmt.Errorf("--%s goes beyond the plan: leave it out, or save a new plan with it", flag.name)
		}
		flag.take()
	}
	return result, nil
}

// relativeToPlan returns the folder as the plan in that file names it.
func relativeToPlan(dir, planPath string) (string, error) {
	if filepath.IsAbs(dir) {
		return dir, nil
	}
	base, baseErr := filepath.Abs(filepath.Dir(planPath))
	target, targetErr := filepath.Abs(dir)
	relative, err := filepath.Rel(base, target)
	return filepath.ToSlash(relative), cmp.Or(baseErr, targetErr, err)
}

// savePlan writes nothing if a cluster was not read, since the destinations may then be others.
func (f *command) savePlan(ctx context.Context, result *migrate.Result) error {
	report := result.Report
	if len(result.Errors) > 0 {
		return errors.New("the plan is not saved, because a part of it is not known")
	}
	dir, err := relativeToPlan(report.Dir, f.savePlanPath)
	if err != nil {
		return err
	}
	plan := &migrate.SavedPlan{
		APIVersion: inspect.ExportAPIVersion, Kind: migrate.SavedPlanKind, Time: report.EndedAt,
		Dir: dir, Flags: f.deciding, Shoots: result.Planned,
	}
	encode := func(plan *migrate.SavedPlan) ([]byte, error) { return output.Data(output.YAML, plan) }
	if err := plan.Save(ctx, f.savePlanPath, encode); err != nil {
		return err
	}
	f.globals.ToStderr(func(p *output.Printer) {
		p.Line(fmt.Sprintf("The plan for %s is in %s. Its digest is %s.",
			words.Count(len(plan.Shoots), "shoot"), f.savePlanPath, plan.Digest()))
		if slices.ContainsFunc(plan.Shoots, func(shoot migrate.PlannedShoot) bool { return shoot.State == migrate.Blocked }) {
			p.Line("A blocked shoot in it moves if it passes at its turn. To rule that out, delete it from the file.")
		}
		p.Advice("To apply it", commandLine(f.cmd.InheritedFlags(), "--plan", f.savePlanPath, "--apply"))
	})
	return nil
}
