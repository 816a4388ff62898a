package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// WaitProgress describes in one line the migrations that verify --wait still follows.
func WaitProgress(progress verify.Progress) string {
	line := words.Join(words.Map(progress.Open, waitStatus), "; ", 2)
	if progress.Total == 1 {
		return line
	}
	return fmt.Sprintf("%d of %d done; %s", progress.Total-len(progress.Open), progress.Total, line)
}

func waitStatus(v *verify.Verification) string {
	if v.Latest == nil {
		return fmt.Sprintf("%s: retrying: %v", v.Export.Shoot.Name, v.Err)
	}
	stage := v.Latest.Stage()
	text := fmt.Sprintf("%s: %s on %s", v.Export.Shoot.Name, stage, v.Latest.SeedName())
	if stage.UnderWay() {
		op := v.Latest.LastOperation()
		text += fmt.Sprintf(" (%s %s, %d%%)", op.Type, op.State, op.Progress)
	}
	switch {
	case v.AwaitsBinding():
		text += ", waiting for the binding"
	case v.Err != nil:
		text += ", retrying: " + v.Err.Error()
	case v.Report != nil && stage != inspect.StageMigrating && stage != inspect.StagePending:
		text += ": " + v.Report.Tally()
	}
	return text
}

// CheckProgress describes in one line the shoots that check --wait still waits for.
func CheckProgress(waiting []*operations.CheckedShoot) string {
	return "waiting for " + words.Join(words.Map(waiting, func(c *operations.CheckedShoot) string {
		var rules []string
		for _, f := range c.Report.Findings {
			if f.Severity == validate.Error {
				rules = append(rules, f.Rule)
			}
		}
		return c.Shoot.Name + ": " + cmp.Or(c.Report.Unknown, strings.Join(slices.Compact(rules), ", "))
	}), "; ", 2)
}
