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
	stay := flag.Bool("stay", false, "start healthy shoots to try the plugin on, until Ctrl-C, instead of telling the story")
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
	switch {
	case examples != "":
		return d.writeExamples(ctx, examples)
	case stay:
		return landscape.Steps(ctx, d.guard, d.startPlayground, d.stay)
	default:
		return d.tellStory(ctx)
	}
}
