package inspect

import (
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Gardenlet is a gardenlet version, such as "v1.155.2". An empty or unparsable one counts as the newest.
type Gardenlet string

// Harm is how a duplicate, which is state in a Worker or in the ShootState's entry for it, affects a migration.
type Harm int

// The degrees of harm.
const (
	// HarmNone is state that is expected in that place.
	HarmNone Harm = iota
	// HarmTolerated is a duplicate that Gardener's own components may write.
	HarmTolerated
	// HarmLatent is a duplicate that this gardenlet ignores, and that a later one would read.
	HarmLatent
	// HarmLoss is a duplicate that the restore reads instead of the saved state.
	HarmLoss
)

// Behaviour is how a range of gardenlet versions treats the Worker's .status.state.
type Behaviour struct {
	// ReadsWorker is true if the restore prefers the Worker's state to the ShootState's.
	ReadsWorker bool
	// ReadsShootState is true if the restore supports the ShootState's machine-state entry.
	ReadsShootState bool
	// Reads is the only format that the restore decodes. It treats any other format as empty.
	Reads Format
	// HandsOver is the format that gardenlet writes into the destination's Worker, if any.
	HandsOver Format
	// MachineStateInWorker and OtherStateInWorker are the harm of such state in a Worker, except for the hand-over.
	MachineStateInWorker, OtherStateInWorker Harm
}

var behaviours = []struct {
	lastMinor uint64
	Behaviour
}{
	{81, Behaviour{ReadsWorker: true, Reads: FormatPlain, HandsOver: FormatPlain}},
	{91, Behaviour{ReadsShootState: true, Reads: FormatCompressed, HandsOver: FormatPlain, MachineStateInWorker: HarmTolerated}},
	{133, Behaviour{ReadsShootState: true, Reads: FormatCompressed, MachineStateInWorker: HarmLatent}},
	{math.MaxUint64, Behaviour{
		ReadsWorker: true, ReadsShootState: true, Reads: FormatCompressed, HandsOver: FormatCompressed,
		MachineStateInWorker: HarmLoss, OtherStateInWorker: HarmLoss,
	}},
}

// Behaviour returns how this version treats the Worker's state.
func (g Gardenlet) Behaviour() Behaviour {
	minor, _, known := g.Release()
	for _, row := range behaviours {
		if known && minor <= row.lastMinor {
			return row.Behaviour
		}
	}
	return behaviours[len(behaviours)-1].Behaviour
}

// parse also takes a version without its patch number.
func (g Gardenlet) parse() (*version.Version, error) {
	if strings.Count(string(g), ".") == 1 {
		g += ".0"
	}
	return version.ParseSemantic(string(g))
}

// Release returns the x and y of v1.x.y. It ignores a pre-release suffix.
func (g Gardenlet) Release() (minor, patch uint64, known bool) {
	v, err := g.parse()
	if err != nil || v.Major() != 1 {
		return 0, 0, false
	}
	return uint64(v.Minor()), uint64(v.Patch()), true
}

// Between reports whether the version is known to be from 1.first to 1.last.
func (g Gardenlet) Between(first, last uint64) bool {
	minor, _, known := g.Release()
	return known && first <= minor && minor <= last
}

// NewestTested is the x of the newest v1.x that the tests have run.
const NewestTested = 155

// IsNewerThanTested reports whether the version is known to be of a later minor or major release than NewestTested.
func (g Gardenlet) IsNewerThanTested() bool {
	v, err := g.parse()
	return err == nil && (v.Major() > 1 || (v.Major() == 1 && v.Minor() > NewestTested))
}

// RepeatsMachines reports whether each saved entry also holds the Machines of all entries before it.
func (g Gardenlet) RepeatsMachines() bool { return g.Between(82, 128) }

// HarmInWorker returns the harm of state in that format in a Worker, or in the ShootState's entry for it.
func (b Behaviour) HarmInWorker(format Format) Harm {
	if format.IsMachineState() {
		return b.MachineStateInWorker
	}
	return b.OtherStateInWorker
}
