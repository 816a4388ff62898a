package dump

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Snapshots joins the files' objects by shoot.
func (f *Files) Snapshots(_ context.Context, query snapshot.Query) ([]*inspect.Snapshot, error) {
	all, err := f.join()
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(slices.Clone(all), func(s *inspect.Snapshot) bool { return !query.Matches(s) })
	for _, s := range matching {
		if query.Wants(inspect.InputNodes) && s.Nodes == nil && !s.Hibernated() && !s.Workerless() {
			reason := fmt.Sprintf("the input has no Nodes of %s: save them with 'kubectl get nodes -o yaml', and pass that file with -f too", s.ID())
			snapshot.AddGap(s, inspect.Gap{Input: inspect.InputNodes, Reason: reason, Failed: true, Permanent: true})
		}
	}
	if len(matching) == 0 {
		what := "a matching shoot"
		if query.Name != "" {
			what = fmt.Sprintf("shoot %q", query.Name)
		}
		return nil, fmt.Errorf("%s is %w in the input, which has %s", what, snapshot.ErrNotFound, words.List(words.Map(all, (*inspect.Snapshot).ID), 5))
	}
	return matching, nil
}

// joiner finds the snapshot that an object belongs to, by whatever names the object has.
type joiner struct {
	all            []*inspect.Snapshot
	byShoot        map[snapshot.Key]*inspect.Snapshot
	byControlPlane map[string]*inspect.Snapshot
}

func (j *joiner) add(s *inspect.Snapshot) *inspect.Snapshot {
	j.all = append(j.all, s)
	j.byShoot[snapshot.Key{Namespace: s.Namespace, Name: s.Name}] = s
	j.place(s, s.ControlPlaneNamespace)
	return s
}

func (j *joiner) place(s *inspect.Snapshot, controlPlane string) {
	if s.ControlPlaneNamespace = cmp.Or(s.ControlPlaneNamespace, controlPlane); s.ControlPlaneNamespace != "" && s.ControlPlaneNamespace != metav1.NamespaceSystem {
		j.byControlPlane[s.ControlPlaneNamespace] = s
	}
}

// find falls back on the usual form of a control plane namespace, shoot--PROJECT--NAME.
func (j *joiner) find(namespace, name, controlPlane string) *inspect.Snapshot {
	s := j.byShoot[snapshot.Key{Namespace: namespace, Name: name}]
	if controlPlane == metav1.NamespaceSystem {
		s = cmp.Or(s, j.findSelfHosted(namespace, name))
	} else if namespace == "" {
		s = j.byControlPlane[controlPlane]
		if parts := strings.SplitN(controlPlane, "--", 3); s == nil && len(parts) == 3 {
			name = cmp.Or(name, parts[2])
			if guess := cmp.Or(j.byShoot[snapshot.Key{Namespace: "garden-" + parts[1], Name: name}], j.byShoot[snapshot.Key{Namespace: parts[1], Name: name}]); guess != nil && guess.ControlPlaneNamespace == "" {
				s = guess
			}
		}
	} else if other := j.byControlPlane[controlPlane]; s == nil && other != nil && other.Namespace == "" {
		s, other.Namespace = other, namespace
	}
	if s == nil {
		s = j.add(&inspect.Snapshot{Namespace: namespace, Name: cmp.Or(name, controlPlane, "unnamed")})
	}
	j.place(s, controlPlane)
	return s
}

func (f *Files) join() ([]*inspect.Snapshot, error) {
	j := &joiner{byShoot: map[snapshot.Key]*inspect.Snapshot{}, byControlPlane: map[string]*inspect.Snapshot{}}
	for _, shoot := range f.shoots {
		j.add(inspect.NewSnapshot(shoot))
	}
	for _, cluster := range slices.AppendSeq(slices.Clone(f.selfHosted), maps.Values(f.clusters)) {
		if cluster.Shoot != nil && j.byShoot[snapshot.Key{Namespace: cluster.Shoot.Namespace, Name: cluster.Shoot.Name}] == nil {
			s := inspect.NewSnapshot(cluster.Shoot)
			s.ControlPlaneNamespace = cluster.Name
			j.add(s)
		}
	}
	for h, shootState := range f.shootStates {
		s := j.find(h.Namespace, h.Name, "")
		s.ShootState = shootState
		s.DecodeCopies()
		for _, c := range s.Copies {
			j.place(s, namespaceIn(c))
		}
	}
	for h, worker := range f.workers {
		if s := j.find("", h.Name, h.Namespace); s.Worker == nil || h.Name == s.Name {
			s.Worker = worker
		}
	}
	for namespace, objects := range f.objects {
		if namespace != metav1.NamespaceSystem {
			j.find("", "", namespace).Objects = objects
		}
	}
	f.joinSelfHosted(j)
	for _, s := range j.all {
		if err := f.complete(s); err != nil {
			return nil, err
		}
	}
	if err := f.attachCopies(j); err != nil {
		return nil, err
	}
	f.attachNodes(j.all)
	for _, s := range j.all {
		f.noteGaps(s)
	}
	snapshot.Sort(j.all)
	return j.all, nil
}

func namespaceIn(c *inspect.Copy) string {
	if len(c.State.Machines) == 0 {
		return ""
	}
	return jsonscan.String(jsonscan.Find(c.State.Machines[0].JSON(), "metadata", "namespace"))
}

func (f *Files) complete(s *inspect.Snapshot) error {
	s.Seed, s.BoundSeed, s.ManagedSeed = f.seeds[s.SeedName()], f.seeds[s.BoundTo()], f.managedSeeds[s.SeedName()]
	s.Bastions = snapshot.BastionsOf(s, f.bastions)
	if s.ControlPlaneNamespace != metav1.NamespaceSystem {
		s.Controller = f.controllers[s.ControlPlaneNamespace]
	}
	if cluster := f.clusters[s.ControlPlaneNamespace]; cluster != nil {
		if err := snapshot.AdoptCluster(s, cluster, "the input"); err != nil {
			return err
		}
	}
	if s.Worker != nil || s.Objects != nil {
		s.DecodeCopies()
	}
	return nil
}

// attachCopies adds exports and bare states as the copies that they were made of.
func (f *Files) attachCopies(j *joiner) error {
	from := map[*inspect.Copy]string{}
	attach := func(s *inspect.Snapshot, c *inspect.Copy, path string) error {
		switch other := s.Copy(c.Source); {
		case other == nil:
			s.Copies, from[c] = append(s.Copies, c), path
		case !other.Detached:
			f.note(fmt.Sprintf("%s is left aside: the input has the %s copy of %s itself", path, c.Source, s.ID()))
		case !bytes.Equal(other.Raw, c.Raw):
			return fmt.Errorf("%s and %s both hold the %s copy of %s: pass one of them, or compare them with diff", from[other], path, c.Source, s.ID())
		}
		return nil
	}
	for _, e := range f.exports {
		if err := attach(j.find(e.Shoot.Namespace, e.Shoot.Name, e.Shoot.ControlPlaneNamespace), e.Copy(), e.Path); err != nil {
			return err
		}
	}
	for _, b := range f.bare {
		if err := attach(j.ownerOf(b.copy), b.copy, b.path); err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) note(text string) {
	if !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}

// Destinations judges by the Seeds and Shoots among the files.
func (f *Files) Destinations(_ context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination {
	d := &inspect.Destination{
		Name: seed, Seed: f.seeds[seed],
		BindingUnknown:   "a dry run needs the garden, not files",
		LeftoversUnknown: "files do not show leftovers in " + seed,
	}
	if d.Seed == nil {
		d.SeedUnknown = "the input has no Seed " + seed
	}
	d.Hosted, d.Incoming = snapshot.CountRoom(seed, slices.Collect(maps.Values(f.shoots)), shoots)
	return slices.Repeat([]*inspect.Destination{d}, len(shoots))
}
