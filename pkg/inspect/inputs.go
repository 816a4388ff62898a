package inspect

import (
	"maps"
	"slices"
)

// Input is a part of a Snapshot that is read on its own.
type Input string

// The inputs.
const (
	InputShoot      Input = "shoot"
	InputShootState Input = "shootstate"
	InputWorker     Input = "worker"
	InputObjects    Input = "machines"
	InputController Input = "machine-controller-manager"
	InputBastions   Input = "bastions"
	InputPersisted  Input = "persisted-data"
	InputSeed       Input = "seed"
	InputBoundSeed  Input = "bound-seed"
	InputNodes      Input = "nodes"
	InputSafetyCopy Input = "safety-copy"
	// InputOtherSeeds is machine-controller-manager in the seeds that do not hold the shoot.
	InputOtherSeeds  Input = "other-seeds"
	InputManagedSeed Input = "managedseed"
	// InputFiles is every file in a folder of -f. One that cannot be read may hold any other input.
	InputFiles Input = "files"
)

// inputField ties an input to its field in a Snapshot.
type inputField struct {
	noun  string
	isSet func(*Snapshot) bool
	// clear is nil for an input that is never taken back.
	clear func(*Snapshot)
}

var inputFields = map[Input]inputField{
	InputShoot:       {"Shoot", func(s *Snapshot) bool { return s.Shoot != nil }, nil},
	InputShootState:  {"ShootState", func(s *Snapshot) bool { return s.ShootState != nil }, nil},
	InputWorker:      {"Worker", func(s *Snapshot) bool { return s.Worker != nil }, func(s *Snapshot) { s.Worker = nil }},
	InputObjects:     {"machine objects", func(s *Snapshot) bool { return s.Objects != nil }, func(s *Snapshot) { s.Objects = nil }},
	InputController:  {"Deployment of machine-controller-manager", func(s *Snapshot) bool { return s.Controller != nil }, func(s *Snapshot) { s.Controller = nil }},
	InputBastions:    {"Bastions", func(s *Snapshot) bool { return s.Bastions != nil }, nil},
	InputPersisted:   {"sizes of the seed's secrets and extension states", func(s *Snapshot) bool { return s.Persisted != nil }, func(s *Snapshot) { s.Persisted = nil }},
	InputSeed:        {"Seed", func(s *Snapshot) bool { return s.Seed != nil }, nil},
	InputBoundSeed:   {"Seed that the shoot is bound to", func(s *Snapshot) bool { return s.BoundSeed != nil || s.BoundTo() == "" }, nil},
	InputNodes:       {"Nodes", func(s *Snapshot) bool { return s.Nodes != nil }, nil},
	InputSafetyCopy:  {"safety copy", func(s *Snapshot) bool { return s.SafetyCopy() != nil }, nil},
	InputOtherSeeds:  {"other seeds", func(s *Snapshot) bool { return s.ControllersElsewhere != nil }, nil},
	InputManagedSeed: {"ManagedSeed", func(s *Snapshot) bool { return s.ManagedSeed }, nil},
	InputFiles:       {"files", func(*Snapshot) bool { return true }, nil},
}

// Inputs lists every input, sorted.
func Inputs() []Input { return slices.Sorted(maps.Keys(inputFields)) }

// Noun names what the input holds, such as "machine objects".
func (i Input) Noun() string { return inputFields[i].noun }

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
	if slices.Contains(s.read, input) || inputFields[input].isSet(s) {
		return nil
	}
	return &Gap{Input: input, Reason: "nothing has read the " + input.Noun()}
}

// FailedGap returns the first input that could not be read, or nil.
func (s *Snapshot) FailedGap() *Gap {
	if i := slices.IndexFunc(s.Gaps, func(g Gap) bool { return g.Failed }); i >= 0 {
		return &s.Gaps[i]
	}
	return nil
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
