package file

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// shoot is a Snapshot whose copies are decoded when they are first needed.
type shoot struct {
	*inspect.Snapshot
	pending []pendingCopies
	// nodeSources have the Nodes that seem to be meant for this shoot.
	nodeSources []*nodeSource
	// dumped is set if the shoot comes from a dump.
	dumped *dumpedShoot
}

// snapshotFor returns a Snapshot that the caller may change.
func (s *shoot) snapshotFor(query source.Query) *inspect.Snapshot {
	if s.dumped != nil {
		return s.replay(query)
	}
	own := *s.Snapshot
	own.Copies = slices.Clone(s.Copies)
	own.Gaps = slices.Clone(s.Gaps)
	s.addNodes(&own, &query)
	if query.Wants(inspect.InputNodes) && own.Gap(inspect.InputNodes) != nil {
		requireNodes(&own)
	}
	return &own
}

// shootIndex finds a shoot by any of its names.
type shootIndex struct {
	input    *input
	warnings []string
	// summary names the shoots, for errors.
	summary string

	all            []*shoot
	byKey          map[source.Key]*shoot
	byName         map[string][]*shoot
	byControlPlane map[string]*shoot
	// kubeSystem collects what is in that namespace, until it is divided among the self-hosted shoots.
	kubeSystem *shoot
}

func newShootIndex(in *input) *shootIndex {
	return &shootIndex{
		input: in, kubeSystem: &shoot{Snapshot: &inspect.Snapshot{}},
		byKey: map[source.Key]*shoot{}, byName: map[string][]*shoot{}, byControlPlane: map[string]*shoot{},
	}
}

func (x *shootIndex) warn(format string, args ...any) {
	x.warnings = append(x.warnings, fmt.Sprintf(format, args...))
}

func (x *shootIndex) add(snap *inspect.Snapshot) *shoot {
	s := &shoot{Snapshot: snap}
	x.all = append(x.all, s)
	x.byKey[source.Key{Namespace: s.Namespace, Name: s.Name}] = s
	x.byName[s.Name] = append(x.byName[s.Name], s)
	x.setControlPlane(s, s.ControlPlaneNamespace)
	return s
}

// setControlPlane sets the shoot's control plane namespace, unless it has one.
func (x *shootIndex) setControlPlane(s *shoot, namespace string) {
	s.ControlPlaneNamespace = cmp.Or(s.ControlPlaneNamespace, namespace)
	if s.ControlPlaneNamespace != "" && s.ControlPlaneNamespace != metav1.NamespaceSystem {
		x.byControlPlane[s.ControlPlaneNamespace] = s
	}
}

// findOrAdd returns the shoot of an object that has only some of its names. The others are empty.
func (x *shootIndex) findOrAdd(namespace, name, controlPlane string) *shoot {
	s := x.byKey[source.Key{Namespace: namespace, Name: name}]
	switch other := x.byControlPlane[controlPlane]; {
	case controlPlane == metav1.NamespaceSystem:
		s = cmp.Or(s, x.findSelfHosted(namespace, name))
	case namespace == "":
		s = other
		// The usual form is shoot--PROJECT--NAME.
		if parts := strings.SplitN(controlPlane, "--", 3); s == nil && len(parts) == 3 {
			name = cmp.Or(name, parts[2])
			s = x.findInProject(parts[1], name)
		}
	case s == nil && other != nil && other.Namespace == "":
		s = other
		s.Namespace = namespace
	}
	if s == nil {
		s = x.add(&inspect.Snapshot{Namespace: namespace, Name: cmp.Or(name, controlPlane, "unnamed")})
	}
	x.setControlPlane(s, controlPlane)
	return s
}

// findInProject finds a shoot whose control plane namespace is not known.
func (x *shootIndex) findInProject(project, name string) *shoot {
	s := cmp.Or(x.byKey[source.Key{Namespace: "garden-" + project, Name: name}], x.byKey[source.Key{Namespace: project, Name: name}])
	if s == nil || s.ControlPlaneNamespace != "" {
		return nil
	}
	return s
}

// match returns the shoots that the query selects, in order. None is an error.
func (x *shootIndex) match(query source.Query) ([]*shoot, error) {
	if x.mayBeUnknownControlPlane(query.Name) || x.mayBeUnknownControlPlane(query.Namespace) {
		if err := x.readControlPlanesFromState(); err != nil {
			return nil, err
		}
	}
	if query.Labels != nil && len(x.input.dumped) > 0 {
		return nil, errors.New("--selector does not work on a dump, which has no labels of Shoots: name the shoots")
	}
	candidates := x.byName[query.Name]
	if candidates == nil || query.Name == metav1.NamespaceSystem {
		candidates = x.all
	}
	matching := filter(candidates, func(s *shoot) bool { return query.Matches(s.Snapshot) })
	if len(matching) == 0 {
		return nil, x.notFound(query)
	}
	slices.SortFunc(matching, compareShoots)
	return matching, nil
}

func (x *shootIndex) mayBeUnknownControlPlane(name string) bool {
	return name == metav1.NamespaceSystem || (strings.HasPrefix(name, "shoot-") && x.byName[name] == nil && x.byControlPlane[name] == nil)
}

// notFound says which part of the query no shoot matches.
func (x *shootIndex) notFound(query source.Query) error {
	what := "a shoot"
	if query.Name != "" {
		what = fmt.Sprintf("shoot %q", query.Name)
	}
	if query.Namespace != "" {
		what += fmt.Sprintf(" of namespace %q", query.Namespace)
	}
	byName := source.Query{Namespace: query.Namespace, Name: query.Name, Keys: query.Keys}
	if slices.ContainsFunc(x.all, func(s *shoot) bool { return byName.Matches(s.Snapshot) }) {
		return fmt.Errorf("%s that matches %s is %w in the input", what, query.Filters(), source.ErrNotFound)
	}
	if len(x.all) == 0 {
		return fmt.Errorf("%s is %w in the input: no Cluster there holds a Shoot with a name", what, source.ErrNotFound)
	}
	if x.summary == "" {
		x.summary = words.List(words.Map(x.all, (*shoot).describe), 5)
	}
	return fmt.Errorf("%s is %w in the input, which has %s", what, source.ErrNotFound, x.summary)
}

func (s *shoot) describe() string {
	if s.Namespace != "" {
		return s.ID()
	}
	return fmt.Sprintf("%q with the control plane %s", s.Name, cmp.Or(s.ControlPlaneNamespace, "unknown"))
}

func compareShoots(a, b *shoot) int { return source.Compare(a.Snapshot, b.Snapshot) }

func filter(shoots []*shoot, keep func(*shoot) bool) []*shoot {
	return slices.DeleteFunc(slices.Clone(shoots), func(s *shoot) bool { return !keep(s) })
}
