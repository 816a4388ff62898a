package output

import (
	"cmp"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Heading holds the fields about a shoot that the documents of get and check share.
type Heading struct {
	Namespace             string        `json:"namespace"`
	Name                  string        `json:"name"`
	ControlPlaneNamespace string        `json:"controlPlaneNamespace"`
	Stage                 inspect.Stage `json:"stage"`
	Seed                  string        `json:"seed"`
	// BoundTo is spec.seedName, if that is another seed.
	BoundTo   string            `json:"boundTo,omitempty"`
	Gardenlet inspect.Gardenlet `json:"gardenlet"`
	// Unread lists the inputs that could not be read.
	Unread []inspect.Gap `json:"unread,omitempty"`
}

// HeadingOf returns the Heading of a shoot.
func HeadingOf(s *inspect.Snapshot) Heading {
	return Heading{
		Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace,
		Stage: s.Stage(), Seed: s.SeedName(), BoundTo: s.BoundTo(), Gardenlet: s.Gardenlet(),
		Unread: s.FailedGaps(),
	}
}

// Heading writes the name, the stage and the seed of a shoot.
func (p *Printer) Heading(s *inspect.Snapshot) {
	h := HeadingOf(s)
	stage := string(h.Stage)
	if h.BoundTo != "" {
		stage += ", bound to " + h.BoundTo
	}
	if op := s.LastOperation(); op.Type != "" && op.State != gardencorev1beta1.LastOperationStateSucceeded {
		stage += fmt.Sprintf(" (%s %s)", op.Type, op.State)
	}
	seed := cmp.Or(h.Seed, "unknown")
	switch {
	case s.SelfHosted():
		seed = "none (self-hosted)"
	case s.Shoot != nil && h.Seed == "":
		seed = "none yet"
	}
	name := s.ID()
	if s.Hibernated() {
		name += " (hibernated)"
	} else if s.Workerless() {
		name += " (workerless)"
	}
	p.Spans(Plain.Text("Shoot:  "), Bold.Text(name))
	p.Line("Stage:  " + stage)
	p.Line(fmt.Sprintf("Seed:   %s, gardenlet %s", seed, cmp.Or(h.Gardenlet, "unknown")))
}
