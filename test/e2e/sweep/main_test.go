package sweep

import (
	"context"
	"flag"
	"os"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var (
	seeds = flag.String("seeds", "1-20", "the schedules to run, as in 7,20-30")
	lanes = flag.Int("lanes", 6, "how many schedules run at once")
	logs  = flag.String("logs", "", "a folder for the steps of every schedule")

	sweep, runTests = landscape.OnFirstUse(func(ctx context.Context) (*Sweep, error) { return StartSweep(ctx, *lanes) })
)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }
