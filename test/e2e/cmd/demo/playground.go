package main

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// suggestion is something to try on the playground.
type suggestion struct {
	title    string
	commands []string
}

var suggestions = []suggestion{
	{"Look at the shoots, and see that the webhook guards them", []string{
		"kubectl machinestate get -A",
		"kubectl machinestate status",
	}},
	{"Move a shoot", []string{
		"kubectl machinestate migrate shop -n garden-dev --to seed-b --apply",
	}},
	{"Leave state in a Worker, as a faulty extension would. Then find it and repair it", []string{
		`kubectl --context seed-a patch worker forum -n shoot--dev--forum --subresource status --type merge -p '{"status":{"state":{}}}'`,
		"kubectl machinestate check forum -n garden-dev",
		"kubectl machinestate repair forum -n garden-dev --apply",
	}},
}

func (d *demo) startPlayground(ctx context.Context) error {
	var group errgroup.Group
	for _, name := range []string{"shop", "forum"} {
		group.Go(func() error {
			_, err := d.startShoot(ctx, landscape.OpenProject, name)
			return err
		})
	}
	return group.Wait()
}

func (d *demo) stay(ctx context.Context) error {
	// migrate and repair write into the current folder.
	fmt.Printf("\nThe landscape runs until Ctrl-C. In another terminal:\n\n  cd %q\n  export KUBECONFIG=%q PATH=%q\n",
		d.Dir, d.Kubeconfig, d.Bin("")+":"+os.Getenv("KUBEBUILDER_ASSETS")+":$PATH")
	for i, s := range suggestions {
		fmt.Printf("\n%d. %s:\n\n", i+1, s.title)
		for _, command := range s.commands {
			fmt.Println("  " + command)
		}
	}
	<-ctx.Done()
	fmt.Println("\nStopping...")
	return nil
}
