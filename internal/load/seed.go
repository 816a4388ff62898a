package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// controlPlaneNamespace is empty, for all namespaces, if the batch has several shoots.
func (b *batch) controlPlaneNamespace() string {
	return b.common(func(s *inspect.Snapshot) string { return s.ControlPlaneNamespace })
}

// owned is an object with the shoot that it belongs to.
type owned[T any] struct {
	shoot  *inspect.Snapshot
	object T
}

// listOwned lists a namespaced resource in the batch's seed, and parses only the objects of its shoots. It also
// returns an error for each shoot that has an object which cannot be decoded.
func listOwned[T any](ctx context.Context, b *batch, resource kube.Resource, query kube.Query, parse func([]byte) (T, error)) ([]*owned[T], map[*inspect.Snapshot]error, error) {
	byNamespace := map[string]*inspect.Snapshot{}
	for _, s := range b.shoots {
		byNamespace[s.ControlPlaneNamespace] = s
	}
	query.Namespace = b.controlPlaneNamespace()
	objects, undecoded, err := kube.ListEach(ctx, b.seed.Client, resource, query, func(data []byte) (*owned[T], error) {
		s := byNamespace[apijson.KeyOf(data).Namespace]
		if s == nil {
			return nil, nil
		}
		object, err := parse(data)
		return &owned[T]{s, object}, err
	})
	errs := map[*inspect.Snapshot]error{}
	for key, err := range undecoded {
		errs[byNamespace[key.Namespace]] = err
	}
	return objects, errs, err
}

func (b *batch) readWorkers(ctx context.Context) error {
	workers, undecoded, err := listOwned(ctx, b, kube.Workers, kube.Query{}, inspect.ParseWorker)
	if errors.Is(err, kube.ErrNotServed) {
		b.addMissingAPI("the Worker API (extensions.gardener.cloud)", inspect.InputWorker)
		return nil
	}
	if err != nil {
		return err
	}
	for _, s := range b.shoots {
		s.Worker = nil
	}
	for _, w := range workers {
		if w.object.Name == w.shoot.Name {
			w.shoot.Worker = w.object
		}
	}
	b.failEach(undecoded, inspect.InputWorker)
	return nil
}

// rereadWorkers reads a source's Worker once more, after its Machines. gardenlet migrates the Worker, saves, and
// then deletes the Machines. An older Worker would make a healthy shoot look half deleted and not saved.
func (b *batch) rereadWorkers(ctx context.Context) error {
	outdated := b.with(slices.DeleteFunc(slices.Clone(b.shoots), func(s *inspect.Snapshot) bool { return !awaitsWorkerMigration(s) })...)
	if len(outdated.shoots) == 0 {
		return nil
	}
	if err := outdated.readWorkers(ctx); err != nil {
		outdated.fail(err, inspect.InputWorker)
	}
	return nil
}

func awaitsWorkerMigration(s *inspect.Snapshot) bool {
	return s.Stage() == inspect.StageMigrating && s.Worker != nil && !s.Worker.Migrated()
}

var machineKinds = []string{inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine}

func (b *batch) readObjects(ctx context.Context) error {
	lists := make([][]*owned[inspect.Objects], len(machineKinds))
	undecoded := make([]map[*inspect.Snapshot]error, len(machineKinds))
	var group errgroup.Group
	for i, kind := range machineKinds {
		group.Go(func() (err error) {
			lists[i], undecoded[i], err = listOwned(ctx, b, kube.MachineResource(kind), kube.Query{}, func(data []byte) (one inspect.Objects, err error) {
				err = one.Add(kind, data)
				return one, err
			})
			return err
		})
	}
	err := group.Wait()
	if errors.Is(err, kube.ErrNotServed) {
		b.addMissingAPI("the Machine API (machine.sapcloud.io)", inspect.InputObjects)
		return nil
	}
	if err != nil {
		return err
	}

	for _, s := range b.shoots {
		s.Objects = &inspect.Objects{}
	}
	for _, one := range slices.Concat(lists...) {
		all := one.shoot.Objects
		all.Deployments = append(all.Deployments, one.object.Deployments...)
		all.Sets = append(all.Sets, one.object.Sets...)
		all.Machines = append(all.Machines, one.object.Machines...)
	}
	for _, errs := range undecoded {
		b.failEach(errs, inspect.InputObjects)
		// The other objects would pass for all of them.
		for s := range errs {
			s.Objects = nil
		}
	}
	return nil
}

// addMissingAPI records a gap, which is not a failure for a shoot that gets no machines from Gardener.
func (b *batch) addMissingAPI(api string, name inspect.Input) {
	err := fmt.Errorf("%s does not serve %s", b.seed.Name, api)
	for _, s := range b.shoots {
		if s.SelfHosted() || s.Workerless() {
			b.with(s).skip(err.Error(), name)
		} else {
			b.with(s).fail(err, name)
		}
	}
}

var controllerQuery = kube.Query{Fields: "metadata.name=" + v1beta1constants.DeploymentNameMachineControllerManager}

func (b *batch) readControllers(ctx context.Context) error {
	controllers, undecoded, err := listOwned(ctx, b, kube.Deployments, controllerQuery, snapshot.ParseController)
	b.failEach(undecoded, inspect.InputController)
	for _, c := range controllers {
		c.shoot.Controller = c.object
	}
	return err
}
