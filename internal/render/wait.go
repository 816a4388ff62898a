package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// WaitProgress describes in one line the migrations that verify --wait still follows.
func WaitProgress(progress operations.Progress) string {
	line := words.Join(words.Map(progress.Open, waitStatus), "; ", 2)
	if progress.Total == 1 {
		return line
	}
	return fmt.Sprintf("%d of %d done; %s", progress.Total-len(progress.Open), progress.Total, line)
}

func waitStatus(status operations.Status) string {
	if status.Shoot == nil {
		return fmt.Sprintf("%s: retrying: %v", status.Name, status.Err)
	}
	stage := status.Shoot.Stage()
	text := fmt.Sprintf("%s: %s on %s", status.Name, stage, status.Shoot.SeedName())
	if stage.UnderWay() {
		op := status.Shoot.LastOperation()
		text += fmt.Sprintf(" (%s %s, %d%%)", op.Type, op.State, op.Progress)
	}
	switch {
	case status.AwaitsBinding:
		text += ", waiting for the binding"
	case status.Err != nil:
		text += ", retrying: " + status.Err.Error()
	case status.Report != nil && stage != inspect.StageMigrating && stage != inspect.StagePending:
		text += ": " + status.Report.Tally()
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
