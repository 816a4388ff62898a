package inspect

import (
	"time"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Source is a place that can hold a shoot's machine state.
type Source string

// The four sources.
const (
	// SourceLive is the machine objects in the seed, reduced to what gardenlet would save.
	SourceLive Source = "live"
	// SourceShootState is the machine-state entry of the ShootState.
	SourceShootState Source = "shootstate"
	// SourceWorker is the Worker's .status.state.
	SourceWorker Source = "worker"
	// SourceShootStateWorker is the state in the ShootState's entry for the Worker.
	SourceShootStateWorker Source = "shootstate-worker"
)

// The other records that a MachineForecast can name. They show which VMs exist, but a restore never reads them.
const (
	// SourceNodes is the shoot's Nodes.
	SourceNodes Source = "nodes"
	// SourceSafetyCopy is what the webhook kept when the shoot's latest migration saved its state.
	SourceSafetyCopy Source = "safety-copy"
	// SourceEarlierRead is a witness that a program has remembered from an earlier read. No repair can take it.
	SourceEarlierRead Source = "an earlier read"
	// SourceExport is any other of the Snapshot's Witnesses.
	SourceExport Source = "export"
)

// Sources lists every source of a copy, in the order of preference for a shoot that is not migrating.
func Sources() []Source {
	return []Source{SourceLive, SourceShootState, SourceWorker, SourceShootStateWorker}
}

// Input returns the input that contains the source.
func (s Source) Input() Input {
	switch s {
	case SourceLive:
		return InputObjects
	case SourceWorker:
		return InputWorker
	case SourceNodes:
		return InputNodes
	case SourceSafetyCopy:
		return InputSafetyCopy
	default:
		return InputShootState
	}
}

// Format is how a copy is stored.
type Format string

// The formats of a copy.
const (
	// FormatCompressed is {"state": base64(gzip(plain))}.
	FormatCompressed Format = "compressed"
	// FormatPlain is {"machineDeployments": {...}}.
	FormatPlain Format = "plain"
	// FormatForeign is any other JSON.
	FormatForeign Format = "foreign"
	// FormatEmpty is null or {}.
	FormatEmpty Format = "empty"
	// FormatUnreadable cannot be decoded. Copy.Err has the cause.
	FormatUnreadable Format = "unreadable"
	// FormatObjects is the format of SourceLive and SourceNodes.
	FormatObjects Format = "objects"
)

// IsMachineState reports whether the format describes machines, even if there are none.
func (f Format) IsMachineState() bool {
	return f == FormatCompressed || f == FormatPlain || f == FormatObjects
}

// Copy is the machine state as one source has it.
type Copy struct {
	Source Source
	Format Format
	// State is never nil. It is empty unless the format is machine state.
	State *State
	// Raw is the stored value. It is nil for FormatObjects.
	Raw []byte
	// Err is why the copy is unreadable. It is a *LimitError if the copy exceeds a decoding limit.
	Err error
	// Time is when the copy was written, if that is known.
	Time time.Time
	// LeftOut lists the Machines that gardenlet would not save. Only SourceLive has any.
	LeftOut []LeftOut
	// Detached is true for a copy from an export or a bare state file. Its format may differ from the cluster's.
	Detached bool

	// export is set for SourceSafetyCopy.
	export *Export
	// unmanagedNodes are those of the Export that the copy is from.
	unmanagedNodes []string
}

// LeftOut is a Machine that exists in the seed and would be missing from the saved state.
type LeftOut struct {
	Identity
	Reason string `json:"reason"`
}

// Describe returns a short summary of the copy, such as "plain state with 12 machines".
func (c *Copy) Describe() string {
	switch c.Format {
	case FormatForeign:
		return "JSON that is not machine state"
	case FormatEmpty, FormatUnreadable:
		return string(c.Format) + " state"
	case FormatObjects:
		return words.Count(len(c.State.Machines), "machine")
	default:
		return string(c.Format) + " state with " + words.Count(len(c.State.Machines), "machine")
	}
}
