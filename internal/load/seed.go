package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var seedInputs = []inspect.Input{inspect.InputWorker, inspect.InputObjects, inspect.InputController, inspect.InputPersisted}

func wantedSeedInputs(q *snapshot.Query) []inspect.Input {
	return slices.DeleteFunc(slices.Clone(seedInputs), func(input inspect.Input) bool { return !q.Wants(input) })
}

// seedReading reads one seed for the shoots on it.
type seedReading struct {
	reading
	client      *kube.Client
	byNamespace map[string]*inspect.Snapshot
	// scope is the one control plane namespace, or all if there are several shoots.
	scope kube.Query
}

func newSeedReading(seed *kube.Client, snapshots []*inspect.Snapshot, mutex *sync.Mutex) *seedReading {
	r := &seedReading{reading: reading{snapshots: snapshots, mutex: mutex}, client: seed, byNamespace: map[string]*inspect.Snapshot{}}
	for _, s := range snapshots {
		r.byNamespace[s.ControlPlaneNamespace] = s
	}
	r.scope.Namespace = common(snapshots, func(s *inspect.Snapshot) string { return s.ControlPlaneNamespace })
	return r
}

// owned is an object with the shoot that it belongs to.
type owned[T any] struct {
	shoot  *inspect.Snapshot
	object T
}

// listOwned lists a namespaced resource, and parses only the objects of the shoots that are being read.
func listOwned[T any](ctx context.Context, r *seedReading, resource kube.Resource, query kube.Query, parse func([]byte) (T, error)) ([]*owned[T], error) {
	query.Namespace = r.scope.Namespace
	return kube.List(ctx, r.client, resource, query, func(data []byte) (*owned[T], error) {
		s := r.byNamespace[apijson.KeyOf(data).Namespace]
		if s == nil {
			return nil, nil
		}
		object, err := parse(data)
		return &owned[T]{s, object}, err
	})
}

func (r *seedReading) run(ctx context.Context, query *snapshot.Query, verifySeed bool) {
	var clusters []*inspect.Cluster
	var clustersErr error
	if verifySeed {
		r.group.Go(func() {
			clusters, clustersErr = readSome(ctx, r.client, kube.Clusters, kube.Query{}, r.scope.Namespace, parseClusterSeed)
		})
	}
	reads := map[inspect.Input]func(context.Context) error{
		inspect.InputWorker: r.readWorkers, inspect.InputObjects: r.readObjects,
		inspect.InputController: r.readControllers, inspect.InputPersisted: r.readPersisted,
	}
	inputs := wantedSeedInputs(query)
	// A restore creates the Machines and then starts the controller. Read in the other order, it can seem to have started early.
	if slices.ContainsFunc(r.snapshots, func(s *inspect.Snapshot) bool { return s.Stage().InDestination() }) && query.Wants(inspect.InputController) {
		r.start(inspect.InputController, func() error { return r.readControllers(ctx) })
		r.group.Wait()
		inputs = slices.DeleteFunc(inputs, func(input inspect.Input) bool { return input == inspect.InputController })
	}
	for _, input := range inputs {
		r.start(input, func() error { return reads[input](ctx) })
	}
	r.group.Wait()
	if verifySeed {
		r.verify(clusters, clustersErr, query)
	}
}

// parseClusterSeed leaves out the Shoot, which the garden has in a newer version.
func parseClusterSeed(data []byte) (*inspect.Cluster, error) {
	cluster := &inspect.Cluster{Name: apijson.KeyOf(data).Name}
	if seed := jsonscan.Find(data, "spec", "seed"); jsonscan.Find(seed, "metadata") != nil {
		cluster.Seed = &gardencorev1beta1.Seed{ObjectMeta: metav1.ObjectMeta{Name: apijson.KeyOf(seed).Name}}
		cluster.Seed.Status.Gardener = &gardencorev1beta1.Gardener{Version: jsonscan.String(jsonscan.Find(seed, "status", "gardener", "version"))}
	}
	return cluster, nil
}

// verify makes sure that this is the right cluster. The wrong one would look like a shoot without machines.
func (r *seedReading) verify(clusters []*inspect.Cluster, readErr error, query *snapshot.Query) {
	byName := map[string]*inspect.Cluster{}
	for _, cluster := range clusters {
		byName[cluster.Name] = cluster
	}
	for _, s := range r.snapshots {
		var err error
		switch cluster := byName[s.ControlPlaneNamespace]; {
		case readErr != nil:
			// What was read is still shown.
			r.fail([]*inspect.Snapshot{s}, readErr, inspect.InputSeed)
		case cluster != nil:
			err = snapshot.AdoptCluster(s, cluster, "the cluster reached as "+r.client.Name)
		case expectsCluster(s):
			err = fmt.Errorf("%s has no Cluster %s: check that the context leads to that seed", r.client.Name, s.ControlPlaneNamespace)
		}
		if err != nil {
			s.Worker, s.Objects, s.Controller, s.Persisted = nil, nil, nil, nil
			r.mutex.Lock()
			s.Gaps = slices.DeleteFunc(s.Gaps, func(g inspect.Gap) bool { return slices.Contains(seedInputs, g.Input) })
			fail(s, err, wantedSeedInputs(query)...)
			r.mutex.Unlock()
		}
	}
}

// expectsCluster is false around the hand-over, and before a new shoot's first reconcile has begun.
func expectsCluster(s *inspect.Snapshot) bool {
	op := s.LastOperation()
	creating := op.Type == "" || (op.Type == gardencorev1beta1.LastOperationTypeCreate && op.State != gardencorev1beta1.LastOperationStateSucceeded)
	return !s.Stage().UnderWay() && !s.Saved() && !creating && !s.SelfHosted() && s.Shoot.DeletionTimestamp == nil
}

func (r *seedReading) readWorkers(ctx context.Context) error {
	workers, err := listOwned(ctx, r, kube.Workers, kube.Query{}, inspect.ParseWorker)
	for _, w := range workers {
		if w.object.Name == w.shoot.Name {
			w.shoot.Worker = w.object
		}
	}
	if apierrors.IsNotFound(err) {
		r.absent("the Worker API (extensions.gardener.cloud)", inspect.InputWorker)
		return nil
	}
	return err
}

func (r *seedReading) readObjects(ctx context.Context) error {
	resources := []kube.Resource{kube.MachineDeployments, kube.MachineSets, kube.Machines}
	kinds := []string{inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine}
	lists, errs := make([][]*owned[inspect.Objects], len(kinds)), make([]error, len(kinds))
	var group sync.WaitGroup
	for i, kind := range kinds {
		group.Go(func() {
			lists[i], errs[i] = listOwned(ctx, r, resources[i], kube.Query{}, func(data []byte) (one inspect.Objects, err error) {
				err = one.Add(kind, data)
				return one, err
			})
		})
	}
	group.Wait()
	if err := cmp.Or(errs...); apierrors.IsNotFound(err) {
		r.absent("the Machine API (machine.sapcloud.io)", inspect.InputObjects)
		return nil
	} else if err != nil {
		return err
	}

	for _, s := range r.snapshots {
		s.Objects = &inspect.Objects{}
	}
	for _, one := range slices.Concat(lists...) {
		all := one.shoot.Objects
		all.Deployments = append(all.Deployments, one.object.Deployments...)
		all.Sets = append(all.Sets, one.object.Sets...)
		all.Machines = append(all.Machines, one.object.Machines...)
	}
	return nil
}

// absent records a missing API. A shoot that needs no machines from Gardener can do without it.
func (r *seedReading) absent(api string, input inspect.Input) {
	err := fmt.Errorf("%s does not serve %s", r.client.Name, api)
	for _, s := range r.snapshots {
		if s.SelfHosted() || s.Workerless() {
			r.lack([]*inspect.Snapshot{s}, err.Error(), input)
		} else {
			r.fail([]*inspect.Snapshot{s}, err, input)
		}
	}
}

func (r *seedReading) readControllers(ctx context.Context) error {
	query := kube.Query{Fields: "metadata.name=" + v1beta1constants.DeploymentNameMachineControllerManager}
	controllers, err := listOwned(ctx, r, kube.Deployments, query, snapshot.ParseController)
	for _, c := range controllers {
		c.shoot.Controller = c.object
	}
	return err
}
