package source

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Selection says which shoots the user means. Fields that the user has not set are empty.
type Selection struct {
	Namespace, Name string
	// Names has a Selection for each shoot if several are named. Name is then empty.
	Names         []Selection
	AllNamespaces bool
	Seed          string
	Labels        labels.Selector
}

// IsGroup reports whether the user has asked for a set of shoots, however many there turn out to be.
func (s Selection) IsGroup() bool {
	return len(s.Named()) == 0 && (s.AllNamespaces || s.Seed != "" || s.Labels != nil)
}

// Many reports whether the user has asked for a set, or has named several shoots.
func (s Selection) Many() bool { return s.IsGroup() || len(s.Names) > 0 }

// Named returns a Selection for each shoot that is named.
func (s Selection) Named() []Selection {
	if s.Name != "" {
		return []Selection{s}
	}
	return s.Names
}

// Query returns the query for the selected shoots and these inputs.
func (e *Env) Query(s Selection, inputs ...inspect.Input) Query {
	query := Query{Namespace: s.Namespace, Name: s.Name, Seed: s.Seed, Labels: s.Labels, Inputs: inputs, Progress: e.Progress}
	if s.Namespace == "" && !s.AllNamespaces && s.Seed == "" {
		query.Namespace = e.Namespace
	}
	return query
}
