package sweep

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
)

var (
	seeds = flag.String("seeds", "1-20", "the schedules to run, as in 7,20-30")
	lanes = flag.Int("lanes", 6, "how many schedules run at once")
	logs  = flag.String("logs", "", "a folder for the steps of every schedule")

	sweep *Sweep
)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	flag.Parse()
	var err error
	if sweep, err = StartSweep(context.Background(), *lanes); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = sweep.Stop() }()
	return m.Run()
}
