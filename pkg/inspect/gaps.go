package inspect

import (
	"slices"
)

// Gap is an input that is not known.
type Gap struct {
	Input  Input  `json:"input"`
	Reason string `json:"reason"`
	// Failed is true if an input that was asked for could not be read.
	Failed bool `json:"failed"`
	// Err is the error of the read, if one was tried.
	Err error `json:"-"`
}

// Gap returns why an input is not known, or nil if it is. An input is known only if its field is set or
// MarkRead has named it, and Gaps does not list it.
func (s *Snapshot) Gap(input Input) *Gap {
	if i := slices.IndexFunc(s.Gaps, func(g Gap) bool { return g.Input == input }); i >= 0 {
		return &s.Gaps[i]
	}
	if isSet := inputFields[input].isSet; slices.Contains(s.read, input) || (isSet != nil && isSet(s)) {
		return nil
	}
	return &Gap{Input: input, Reason: "nothing has read the " + input.Noun()}
}

// Absent lists the inputs that were read, and of which the Snapshot has nothing.
func (s *Snapshot) Absent() []Input {
	return slices.DeleteFunc(Inputs(), func(input Input) bool { return s.Gap(input) != nil || inputFields[input].isSet(s) })
}

// FailedGap returns the first input that could not be read, or nil.
func (s *Snapshot) FailedGap() *Gap {
	if i := slices.IndexFunc(s.Gaps, func(g Gap) bool { return g.Failed }); i >= 0 {
		return &s.Gaps[i]
	}
	return nil
}

// FailedGaps returns the inputs that could not be read.
func (s *Snapshot) FailedGaps() []Gap {
	return slices.DeleteFunc(slices.Clone(s.Gaps), func(g Gap) bool { return !g.Failed })
}

// MarkRead records that the inputs were read, so that an empty field means that there is no such object.
func (s *Snapshot) MarkRead(inputs ...Input) { s.read = slices.Concat(s.read, inputs) }

// AddGap records why an input is not known. The first reason for an input stays.
func (s *Snapshot) AddGap(gap Gap) {
	if !slices.ContainsFunc(s.Gaps, func(g Gap) bool { return g.Input == gap.Input }) {
		s.Gaps = append(s.Gaps, gap)
	}
}

// Clear empties the field of an input that is read from the shoot's seed.
func (s *Snapshot) Clear(input Input) {
	if field := inputFields[input]; field.clear != nil {
		field.clear(s)
	}
}
