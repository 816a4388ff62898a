// Command demo shows both programs on a local garden and two seeds.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

func main() {
	stay := flag.Bool("stay", false, "keep the landscape running after the demo, until Ctrl-C")
	examples := flag.String("examples", "", "write example dumps to this directory instead of running the demo")
	flag.Parse()
	if err := run(*stay, *examples); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(stay bool, examples string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Println("Starting a garden and two seeds on loopback...")
	l, err := landscape.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Stop()) }()
	d := &demo{Landscape: l}
	if examples != "" {
		return d.writeExamples(ctx, examples)
	}

	if err := landscape.Steps(ctx, d.unguarded, printHeading("The webhook is installed in the garden and in both seeds."), l.GuardAll,
		d.healthy, d.guarded); err != nil || !stay {
		return err
	}
	fmt.Printf("\nThe landscape keeps running until Ctrl-C. In another terminal:\n\n  export KUBECONFIG=%s PATH=%s:%s:$PATH\n  kubectl machinestate get -A\n",
		l.Kubeconfig, l.Bin(""), os.Getenv("KUBEBUILDER_ASSETS"))
	<-ctx.Done()
	return nil
}
