package source

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Query selects shoots, and what to read about them.
type Query struct {
	// Namespace is empty for all namespaces, and Name for all shoots.
	Namespace, Name string
	Seed            string
	Labels          labels.Selector
	// Keys, if set, selects exactly these shoots, and leaves out those that do not exist. Each value is the seed
	// that the shoot is expected to be bound to. A shoot whose stage changes during the read gets ErrStageChanged.
	Keys map[Key]string
	// Only, if set, leaves out the shoots in clusters that it does not pick by their Shoot.
	Only func(*inspect.Snapshot) bool
	// Inputs are read from clusters besides the Shoot and its Seed.
	Inputs []inspect.Input
	// Nodes and SafetyCopy, if set, pick the shoots for which that witness is tried, unless Inputs requires it. They
	// see a shoot with its copies. It is no failure if such a witness cannot be read, and the Nodes get little time.
	Nodes, SafetyCopy func(*inspect.Snapshot) bool
	// NodesDeadline, if set, ends that time.
	NodesDeadline time.Time
	// SkipSecrets leaves the Secrets out of the persisted data.
	SkipSecrets bool
	// SourceSeed, if set, names the seed that a shoot is known to have come from, or returns "".
	SourceSeed func(*inspect.Snapshot) string
	// Exports, if set, returns a shoot's exports. They can prove that Nodes are the shoot's, or were joined by hand.
	Exports func(*inspect.Snapshot) []*inspect.Copy
	// Progress, if set, is told how many of the shoots have been read, from 0 to total.
	Progress func(done, total int)
}

// Always picks every shoot.
func Always(*inspect.Snapshot) bool { return true }

// InDoubt picks the shoots whose forecast only the Nodes can settle.
func InDoubt(s *inspect.Snapshot) bool {
	forecast := s.Forecast()
	return forecast.Unseen == nil && forecast.InDoubt()
}

// HasNodes is false for a workerless shoot, and for a hibernated one, whose API server does not run.
func HasNodes(s *inspect.Snapshot) bool { return !s.Hibernated() && !s.Workerless() }

// UnderWay picks the shoots that gardenlet is moving.
func UnderWay(s *inspect.Snapshot) bool { return s.Stage().UnderWay() }

// ErrNotFound is wrapped by the error for a named shoot that does not exist.
var ErrNotFound = errors.New("not found")

// ErrUnprovedNodes is wrapped by the error for Nodes that may be another cluster's.
var ErrUnprovedNodes = errors.New("not shown to be this shoot's")

// ErrStageChanged is the error of a gap if what was read of a shoot may belong to two stages.
var ErrStageChanged error = kube.TemporaryError("the migration reached its next stage while it was read")

// SeedsToList returns the seeds that several of the Keys are expected on.
func (q *Query) SeedsToList() []string {
	shoots := map[string]int{}
	for _, seed := range q.Keys {
		shoots[seed]++
	}
	maps.DeleteFunc(shoots, func(seed string, count int) bool { return seed == "" || count == 1 })
	return slices.Sorted(maps.Keys(shoots))
}

// ProveNodes is Snapshot.ProveNodes with the machines of the shoot's exports.
func (q *Query) ProveNodes(s *inspect.Snapshot, nodes []inspect.Node, identity string) error {
	err := s.ProveNodes(nodes, identity)
	if err == nil || q.Exports == nil {
		return err
	}
	return s.WithWitnesses(q.Exports(s)...).ProveNodes(nodes, identity)
}

// ExportsOf returns what Exports has for the shoot, if it is set.
func (q *Query) ExportsOf(s *inspect.Snapshot) []*inspect.Copy {
	if q.Exports == nil {
		return nil
	}
	return q.Exports(s)
}

// Wants reports whether the input is to be read.
func (q *Query) Wants(input inspect.Input) bool { return slices.Contains(q.Inputs, input) }

// Matches reports whether the query selects the shoot.
func (q *Query) Matches(s *inspect.Snapshot) bool {
	if q.Keys != nil {
		_, selected := q.Keys[KeyOf(s)]
		return selected
	}
	if (q.Name != "" && q.Name != s.Name && q.Name != s.ControlPlaneNamespace) || !q.matchesNamespace(s) {
		return false
	}
	// Nothing shows that a Shoot which cannot be decoded is not meant.
	if UndecodedShoot(s) != nil {
		return true
	}
	var own labels.Set
	if s.Shoot != nil {
		own = s.Shoot.Labels
	}
	return (q.Seed == "" || q.Seed == s.SeedName()) && (q.Labels == nil || q.Labels.Matches(own))
}

// matchesNamespace goes by the usual names if only objects of the seed, or a bare state, were read.
func (q *Query) matchesNamespace(s *inspect.Snapshot) bool {
	if q.Namespace == "" || q.Namespace == s.Namespace || q.Namespace == s.ControlPlaneNamespace {
		return true
	}
	project := strings.TrimPrefix(q.Namespace, "garden-")
	return s.Namespace == "" && (s.ControlPlaneNamespace == "" || strings.HasPrefix(s.ControlPlaneNamespace, "shoot--"+project+"--"))
}

// Filters returns the flags that select by seed and by labels, as far as they are set.
func (q *Query) Filters() string {
	flags := words.Flag("--seed", q.Seed)
	if q.Labels != nil {
		flags = append(flags, words.Flag("--selector", q.Labels.String())...)
	}
	return strings.Join(flags, " ")
}
