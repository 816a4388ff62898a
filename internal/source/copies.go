package source

import (
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// CopyNames lists the sources that a user can name.
func CopyNames() []string {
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
