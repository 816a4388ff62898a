package file

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// join groups the input by shoot. It decodes a state only if nothing else tells which shoot an object belongs to.
func (x *shootIndex) join() error {
	x.joinGardenObjects()
	if x.hasUnknownControlPlane() {
		if err := x.readControlPlanesFromState(); err != nil {
			return err
		}
	}
	x.joinParts(source.ControlPlane)
	x.joinParts(source.SameProject)
	if err := x.joinSelfHosted(); err != nil {
		return err
	}
	for _, s := range x.all {
		if err := x.complete(s); err != nil {
			return err
		}
	}
	if err := x.joinDumps(); err != nil {
		return err
	}
	if err := x.joinDetachedCopies(); err != nil {
		return err
	}
	slices.SortFunc(x.all, compareShoots)
	if err := x.joinNodes(); err != nil {
		return err
	}
	if err := x.joinUndecoded(); err != nil {
		return err
	}
	for _, s := range x.all {
		if s.dumped == nil {
			x.addGaps(s)
		} else if err := s.checkAddedNodes(); err != nil {
			return err
		}
	}
	return nil
}

// joinGardenObjects adds the Shoots, including those within Clusters, and their ShootStates.
func (x *shootIndex) joinGardenObjects() {
	in := x.input
	for _, object := range in.shoots {
		// Whoever has saved the garden's Shoot would have got its ShootState too.
		x.add(inspect.NewSnapshot(object)).MarkRead(inspect.InputShootState)
	}
	for _, cluster := range in.clusters {
		if cluster.Shoot != nil && x.byKey[source.Key{Namespace: cluster.Shoot.Namespace, Name: cluster.Shoot.Name}] == nil {
			s := inspect.NewSnapshot(cluster.Shoot)
			s.ControlPlaneNamespace = cluster.Name
			x.add(s)
		}
	}
	// The other objects of such a shoot must find it.
	for _, object := range in.undecoded {
		if object.kind == "Shoot" {
			x.findOrAdd(object.key.Namespace, object.key.Name, "")
		}
	}
	x.joinParts(source.SameName)
	for _, s := range x.all {
		s.deferCopies(&inspect.Snapshot{ShootState: s.ShootState})
	}
}

// hasUnknownControlPlane reports whether anything may belong to a shoot of which there is only a ShootState.
func (x *shootIndex) hasUnknownControlPlane() bool {
	in := x.input
	var namespaces []string
	for kind, parts := range in.parts {
		if kind.Owner == source.ControlPlane {
			namespaces = append(namespaces, words.Map(parts, func(p part) string { return p.key.Namespace })...)
		}
	}
	for key := range in.clusters {
		if key.Name != metav1.NamespaceSystem {
			namespaces = append(namespaces, key.Name)
		}
	}
	isUnknown := func(namespace string) bool { return x.byControlPlane[namespace] == nil }
	return len(in.exports)+len(in.bareStates) > 0 || slices.ContainsFunc(namespaces, isUnknown)
}

func (x *shootIndex) readControlPlanesFromState() error {
	return x.decode(filter(x.all, func(s *shoot) bool { return s.ControlPlaneNamespace == "" }))
}

// complete adds the objects that are looked up by the shoot's names.
func (x *shootIndex) complete(s *shoot) error {
	in := x.input
	s.Seed = in.seeds[s.SeedName()]
	s.BoundSeed = in.seeds[s.BoundTo()]
	s.ManagedSeed = in.managedSeeds[s.SeedName()] != nil
	s.deferCopies(&inspect.Snapshot{Worker: s.Worker, Objects: s.Objects})
	cluster := in.clusters[source.Key{Name: s.ControlPlaneNamespace}]
	s.AppliedIPVS = cluster.UsesIPVS()
	if cluster == nil || cluster.Seed == nil {
		return nil
	}
	if name := s.SeedName(); name != "" && cluster.Seed.Name != name {
		return fmt.Errorf("Cluster %s in the input belongs to seed %s, but the shoot is on %s", //nolint:staticcheck // A kind.
			cluster.Name, cluster.Seed.Name, name)
	}
	s.Seed = cmp.Or(s.Seed, cluster.Seed)
	return nil
}
