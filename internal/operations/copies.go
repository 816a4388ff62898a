package operations

import (
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// SourceNames lists the sources that a user can name.
func SourceNames() []string {
	return words.Map(append(inspect.Sources(), inspect.SourceSafetyCopy, inspect.SourceNodes), func(s inspect.Source) string { return string(s) })
}

// selectCopy returns the copy from that source, or the default copy if the source is empty. It may be nil.
func selectCopy(s *inspect.Snapshot, from inspect.Source) *inspect.Copy {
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

// noCopyError says why selectCopy has returned nil.
func noCopyError(s *inspect.Snapshot, from inspect.Source) error {
	if from == "" {
		return fmt.Errorf("%s has no copy of its machine state: %s, and %s",
			s.ID(), s.WhyAbsent(inspect.SourceLive), s.WhyAbsent(inspect.SourceShootState))
	}
	if gap := s.Gap(from.Input()); gap != nil && gap.Failed {
		return &source.GapError{Gap: *gap}
	}
	if from == inspect.SourceNodes {
		return fmt.Errorf("the Nodes of %s were not read: the shoot is hibernated or workerless", s.ID())
	}
	return fmt.Errorf("%s has no %s copy: %s", s.ID(), strings.TrimSuffix(string(from), "-copy"), s.WhyAbsent(from))
}

func checkDecoded(s *inspect.Snapshot, c *inspect.Copy) error {
	if c.Err != nil {
		return fmt.Errorf("the %s copy of %s cannot be decoded: %w", c.Source, s.ID(), c.Err)
	}
	return nil
}

// checkComplete also fails for a live copy from a dump that lacks one of the three kinds.
func checkComplete(s *inspect.Snapshot, c *inspect.Copy) error {
	if gap := s.Gap(inspect.InputObjects); gap != nil && c.Source == inspect.SourceLive && !c.Detached {
		return fmt.Errorf("the live copy of %s is incomplete: %w", s.ID(), &source.GapError{Gap: *gap})
	}
	return checkDecoded(s, c)
}

func (o *Outcome) warnOfLeftOut(s *inspect.Snapshot, c *inspect.Copy) {
	if len(c.LeftOut) > 0 {
		names := words.Map(c.LeftOut, func(m inspect.LeftOut) string { return words.Short(m.Name, s.ControlPlaneNamespace) })
		o.warn("left out %s of %s that gardenlet would not save: %s", words.Count(len(names), "machine"), s.ID(), words.List(names, 3))
	}
}

func (o *Outcome) warnOfUnnamedNodes(s *inspect.Snapshot) {
	var names []string
	for _, node := range s.Nodes {
		if node.Machine == "" {
			names = append(names, node.Name)
		}
	}
	if len(names) > 0 {
		o.warn("the label node.gardener.cloud/machine-name is missing on %s of %s: %s", words.Count(len(names), "Node"), s.ID(), words.List(names, 3))
	}
}

// witnessOf returns the machines of an export.
func witnessOf(file *file.ExportFile) (*inspect.Copy, error) {
	c := file.Copy()
	if !c.Format.IsMachineState() {
		return nil, fmt.Errorf("%s holds %s, so there are no machines to look for", file.Path, c.Describe())
	}
	return c, nil
}

func twoExportsError(first, second *file.ExportFile, shoot string) error {
	return fmt.Errorf("%s and %s are both exports of %s: pass one of them", first.Path, second.Path, shoot)
}
