package source

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Names lists the sources that a user can name.
func Names() []string {
	return words.Map(append(inspect.Sources(), inspect.SourceSafetyCopy, inspect.SourceNodes),
		func(s inspect.Source) string { return string(s) })
}

// SelectCopy returns the copy from that source, or the default copy if the source is empty. It may be nil.
func SelectCopy(s *inspect.Snapshot, from inspect.Source) *inspect.Copy {
	switch from {
	case "":
		return s.DefaultCopy()
	case inspect.SourceSafetyCopy:
		return s.SafetyCopy()
	case inspect.SourceNodes:
		return s.NodesCopy()
	default:
		return s.Copy(from)
	}
}

// NoCopyError says why SelectCopy has returned nil.
func NoCopyError(s *inspect.Snapshot, from inspect.Source) error {
	if from == "" {
		return fmt.Errorf("%s has no copy of its machine state: %s, and %s",
			s.ID(), s.WhyAbsent(inspect.SourceLive), s.WhyAbsent(inspect.SourceShootState))
	}
	if gap := s.Gap(from.Input()); gap != nil && gap.Failed {
		return &GapError{Gap: *gap}
	}
	if from == inspect.SourceNodes {
		return fmt.Errorf("the Nodes of %s were not read: the shoot is hibernated or workerless", s.ID())
	}
	return fmt.Errorf("%s has no %s copy: %s", s.ID(), strings.TrimSuffix(string(from), "-copy"), s.WhyAbsent(from))
}

// CheckDecoded fails for a copy that cannot be decoded.
func CheckDecoded(s *inspect.Snapshot, c *inspect.Copy) error {
	if c.Err != nil {
		return fmt.Errorf("the %s copy of %s cannot be decoded: %w", c.Source, s.ID(), c.Err)
	}
	return nil
}

// CheckComplete also fails for a live copy from a dump that lacks one of the three kinds.
func CheckComplete(s *inspect.Snapshot, c *inspect.Copy) error {
	if gap := s.Gap(inspect.InputObjects); gap != nil && c.Source == inspect.SourceLive && !c.Detached {
		return fmt.Errorf("the live copy of %s is incomplete: %w", s.ID(), &GapError{Gap: *gap})
	}
	return CheckDecoded(s, c)
}

// WarnOfLeftOut names the Machines that gardenlet would not save.
func (o *Outcome) WarnOfLeftOut(s *inspect.Snapshot, c *inspect.Copy) {
	if len(c.LeftOut) > 0 {
		names := words.Map(c.LeftOut, func(m inspect.LeftOut) string { return words.Short(m.Name, s.ControlPlaneNamespace) })
		o.Warn("left out %s of %s that gardenlet would not save: %s", words.Count(len(names), "machine"), s.ID(), words.List(names, 3))
	}
}

// WarnOfUnnamedNodes names the Nodes that do not name their Machine.
func (o *Outcome) WarnOfUnnamedNodes(s *inspect.Snapshot) {
	var names []string
	for _, node := range s.Nodes {
		if node.Machine == "" {
			names = append(names, node.Name)
		}
	}
	if len(names) > 0 {
		o.Warn("the label node.gardener.cloud/machine-name is missing on %s of %s: %s",
			words.Count(len(names), "Node"), s.ID(), words.List(names, 3))
	}
}

// WarnOfSecrets is for a copy that is written to a file as it is stored.
func (o *Outcome) WarnOfSecrets(s *inspect.Snapshot, c *inspect.Copy) {
	annotation := []byte(corev1.LastAppliedConfigAnnotation)
	isAnnotated := func(d inspect.Deployment) bool {
		return slices.ContainsFunc(d.Sets, func(set inspect.MachineSet) bool { return bytes.Contains(set.JSON(), annotation) }) ||
			slices.ContainsFunc(d.Machines, func(m inspect.Machine) bool { return bytes.Contains(m.JSON(), annotation) })
	}
	switch {
	case c.Format == inspect.FormatForeign:
		o.Warn("the %s copy of %s is a provider's own data, which may hold secrets: keep the file private", c.Source, s.ID())
	case slices.ContainsFunc(c.State.Deployments, isAnnotated):
		o.Warn("the %s copy of %s has last-applied annotations, which may hold secrets: keep the file private", c.Source, s.ID())
	}
}
