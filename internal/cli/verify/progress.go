package verify

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
)

// describeProgress describes in one line the migrations that verify --wait still follows.
func describeProgress(progress verify.Progress) string {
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
	case v.Report != nil && !stage.InSource():
		text += ": " + v.Report.Tally()
	}
	return text
}
