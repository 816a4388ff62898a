package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// writeExamples dumps one shoot before its migration, and again during a restore that will lose machines.
func (d *demo) writeExamples(ctx context.Context, dir string) error {
	s, err := d.NewShoot(ctx, landscape.OpenProject, "shop")
	if err != nil {
		return err
	}
	nodes, err := d.startNodes(ctx, s)
	if err != nil {
		return err
	}
	save := func(name, verb string, args ...string) step {
		return func(ctx context.Context) error {
			cmd := d.Kubectl(ctx, append([]string{"machinestate", verb, "shop", "-n", "garden-dev"}, args...)...)
			cmd.Stderr = os.Stderr
			out, err := cmd.Output()
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, name), out, 0o644)
		}
	}
	return landscape.Steps(ctx,
		s.Backup, save("healthy.yaml", "dump", "--shoot-kubeconfig", nodes, "--to", "seed-b"),
		save("export.yaml", "export"),
		func(ctx context.Context) error { return s.WriteWorkerState(ctx, s.State().Older().Compressed()) },
		s.MigrateAndSave, s.HandOver, s.BeginRestore,
		func(ctx context.Context) error {
			if s.RestoreWorker(ctx) == nil {
				return errors.New("the first attempt of this restore succeeded, but should have failed")
			}
			return nil
		},
		save("duplicate.yaml", "dump", "--shoot-kubeconfig", nodes),
	)
}

// startNodes starts the shoot's own API server with a Node for each Machine, and returns the path of its kubeconfig.
func (d *demo) startNodes(ctx context.Context, s *landscape.Shoot) (string, error) {
	cluster, err := d.StartShootCluster(ctx, s.Shoot.Name)
	if err != nil {
		return "", err
	}
	for _, node := range s.JoinNodes().Nodes {
		if err := cluster.Client.Create(ctx, node); err != nil {
			return "", err
		}
	}
	return d.WriteKubeconfig(cluster.Name, map[string]*rest.Config{cluster.Name: cluster.Config})
}
