package source

import (
	"cmp"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Fail records that inputs could not be read.
func Fail(s *inspect.Snapshot, err error, inputs ...inspect.Input) {
	for _, input := range inputs {
		s.AddGap(inspect.Gap{Input: input, Reason: err.Error(), Failed: true, Err: err})
	}
}

// UndecodedShoot returns the error of a shoot that exists, and whose Shoot could not be decoded. Otherwise it returns nil.
func UndecodedShoot(s *inspect.Snapshot) error {
	if gap := s.Gap(inspect.InputShoot); s.Shoot == nil && gap != nil && gap.Failed {
		return &GapError{Gap: *gap}
	}
	return nil
}

// Skip records that inputs were not looked for. A dump keeps the reason, so it must quote nothing but names.
func Skip(s *inspect.Snapshot, reason string, inputs ...inspect.Input) {
	for _, input := range inputs {
		s.AddGap(inspect.Gap{Input: input, Reason: reason})
	}
}

// CompareGaps orders gaps by their input.
func CompareGaps(a, b inspect.Gap) int { return cmp.Compare(a.Input, b.Input) }

// GapError is an input that an operation needs and that could not be read. It wraps the error of the read.
type GapError struct{ inspect.Gap }

func (e *GapError) Error() string { return e.Reason }
func (e *GapError) Unwrap() error { return e.Err }
