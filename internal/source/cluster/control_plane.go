package cluster

import (
	"context"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// ControlPlane reads single parts of one control plane, for a program that runs in its seed. A part that
// does not exist is nil.
type ControlPlane struct {
	Seed      *kube.Client
	Namespace string
}

// Cluster reads the namespace's Cluster.
func (p ControlPlane) Cluster(ctx context.Context) (*inspect.Cluster, error) {
	return kube.Read(ctx, p.Seed, kube.Clusters.Named("", p.Namespace), inspect.ParseCluster)
}

// Worker reads the namespace's Worker. gardenlet creates at most one.
func (p ControlPlane) Worker(ctx context.Context) (*inspect.Worker, error) {
	workers, err := kube.List(ctx, p.Seed, kube.Workers, kube.Query{Namespace: p.Namespace}, inspect.ParseWorker)
	if len(workers) == 0 {
		return nil, err
	}
	return workers[0], err
}

// Controller reads the Deployment of machine-controller-manager.
func (p ControlPlane) Controller(ctx context.Context) (*inspect.Controller, error) {
	return kube.Read(ctx, p.Seed, kube.Deployments.Named(p.Namespace, v1beta1constants.DeploymentNameMachineControllerManager),
		source.ParseController)
}

// Objects reads the MachineDeployments, MachineSets and Machines.
func (p ControlPlane) Objects(ctx context.Context) (*inspect.Objects, error) {
	s := &inspect.Snapshot{ControlPlaneNamespace: p.Namespace}
	if err := newBatch(&kube.Seed{Client: p.Seed}, s).readKinds(ctx, inspect.InputObjects); err != nil {
		return nil, err
	}
	if gap := s.FailedGap(); gap != nil {
		return nil, gap.Err
	}
	return s.Objects, nil
}

// Snapshot reads what check needs from the seed, and the ShootState if garden is not nil. It returns nil for a
// namespace without a shoot. What cannot be read, or is past the decoder's limits, is a failed gap.
func (p ControlPlane) Snapshot(ctx context.Context, garden *kube.Client, decoder inspect.Decoder) *inspect.Snapshot {
	cluster, err := p.Cluster(ctx)
	switch {
	case err != nil:
		s := &inspect.Snapshot{Name: p.Namespace}
		source.Fail(s, err, inspect.InputShoot)
		return s
	case cluster == nil || cluster.Shoot == nil:
		return nil
	}
	s := inspect.NewSnapshot(cluster.Shoot)
	s.ControlPlaneNamespace, s.Seed = cluster.Name, cluster.Seed
	b := newBatch(&kube.Seed{Client: p.Seed}, s)
	b.garden, b.query.Inputs = garden, []inspect.Input{inspect.InputWorker, inspect.InputObjects, inspect.InputController}
	b.read(ctx, hostSeed, earlyPhase, mainPhase, latePhase)
	if garden != nil {
		b.readInput(ctx, input{name: inspect.InputShootState})
	}
	decoder.DecodeCopies(s)
	for _, c := range s.Copies {
		if c.PastLimit() {
			source.Fail(s, c.Err, c.Source.Input())
		}
	}
	return s
}
