package validate

import (
	"cmp"
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// SizeEstimate is the size in bytes of what a migration writes, as the JSON that etcd stores. The forecast
// for the machines is an [inspect.Forecast].
type SizeEstimate struct {
	ShootState int `json:"shootState"`
	// Worker is 0 if this gardenlet version does not hand state over in the Worker.
	Worker int `json:"worker"`
	// Entries are the parts of the ShootState by kind, largest first.
	Entries []EntrySize `json:"entries"`
	// LowerBound says why the ShootState may be larger. It is empty if the size of every part is known.
	LowerBound string `json:"lowerBound,omitempty"`
}

// EntrySize is the size of all entries of one kind.
type EntrySize struct {
	Kind  string `json:"kind"`
	Bytes int    `json:"bytes"`
}

const (
	shootStateFrame   = len(`{"kind":"ShootState","apiVersion":"core.gardener.cloud/v1beta1","metadata":,"spec":{"gardener":[]}}`)
	machineStateFrame = len(`{"name":"machine-state","type":"machine-state","data":}`)
	// newMetadata is the metadata of a new ShootState without its name and namespace, managedFields included.
	newMetadata = 555
)

// estimateSize follows gardenlet's save, which upserts into the ShootState that already exists.
func (s *subject) estimateSize() *SizeEstimate {
	state := cmp.Or(s.forecast.Copy, s.backup)
	if state == nil {
		return nil
	}
	type key struct{ kind, name string }
	sizes := map[key]int{{kind: inspect.SizeMetadata}: newMetadata + len(s.Namespace) + len(s.Name)}
	if s.ShootState != nil {
		for _, size := range s.ShootState.Sizes {
			k := key{size.Kind, size.Name}
			sizes[k] = max(sizes[k], size.Bytes)
		}
	}
	f := &SizeEstimate{}
	stored := s.StoredBytes(state)
	if !s.Saved() {
		for _, size := range s.Persisted {
			k := key{size.Kind, size.Name}
			if sizes[k] == 0 {
				sizes[key{kind: inspect.SizeMetadata}] += size.Tracking
			}
			sizes[k] = size.Bytes
		}
		if gap := cmp.Or(s.Gap(inspect.InputShootState), s.Gap(inspect.InputPersisted), s.Gap(inspect.InputObjects)); gap != nil {
			f.LowerBound = gap.Reason
		}
	} else if gap := s.Gap(inspect.InputShootState); gap != nil {
		f.LowerBound = gap.Reason
	}
	if (state.Source == inspect.SourceLive || state.Detached) && len(state.State.Deployments) > 0 {
		stored = s.CompressedBytes(state) * s.storedPercent(state.State) / 100
		sizes[key{kind: inspect.SizeMachineState}] = machineStateFrame + stored
	}

	byKind := map[string]int{inspect.SizeMetadata: shootStateFrame}
	for k, size := range sizes {
		byKind[k.kind] += size
	}
	for kind, size := range byKind {
		f.ShootState += size
		f.Entries = append(f.Entries, EntrySize{Kind: kind, Bytes: size})
	}
	slices.SortFunc(f.Entries, func(a, b EntrySize) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Kind, b.Kind)) })
	f.Worker = s.workerSize(state, stored)
	return f
}

// storedPercent returns, in percent, how often the average machine is stored by a gardenlet that repeats
// machines. In a large state the repeats are too far apart for gzip, so the size grows by the same factor.
func (s *subject) storedPercent(state *inspect.State) int {
	if !s.Gardenlet().RepeatsMachines() || len(state.Machines) == 0 {
		return 100
	}
	inEntry, stored := 0, 0
	for _, d := range state.Deployments {
		inEntry += len(d.Counted())
		stored += inEntry
	}
	return stored * 100 / (len(state.Machines) + len(state.Repeats()))
}

func (s *subject) workerSize(state *inspect.Copy, compressed int) int {
	size := 0
	if s.Worker != nil {
		size = s.Worker.Bytes
	}
	switch s.Gardenlet().Behaviour().HandsOver {
	case inspect.FormatCompressed:
		return size + len(`,"state":`) + compressed
	case inspect.FormatPlain:
		return size + len(`,"state":`) + s.PlainBytes(state)*s.storedPercent(state.State)/100
	default:
		return 0
	}
}
