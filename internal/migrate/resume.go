package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// resumeAll creates a move for each selected shoot, and for each other shoot that was bound from the folder.
// It returns those that are not bound.
func (r *run) resumeAll(ctx context.Context, selected []*inspect.Snapshot) (unbound []*move, err error) {
	records, err := r.Folder.Records()
	if err != nil {
		return nil, err
	}
	var arrived []string
	for _, s := range selected {
		m := &move{Item: Item{Namespace: s.Namespace, Name: s.Name, From: s.SeedName(), State: Ready}}
		m.record = records[m.key()]
		delete(records, m.key())
		if !r.resume(m, s) {
			if r.IsGroup() && s.Stage().IsIdle() && slices.Contains(r.To, s.SeedName()) {
				arrived = append(arrived, s.ID())
				continue
			}
			unbound = append(unbound, m)
		}
		r.moves = append(r.moves, m)
	}
	if len(arrived) > 0 {
		r.warn("left out %s already on a destination: %s", words.Count(len(arrived), "shoot"), words.List(arrived, 3))
	}

	return unbound, r.resumeUnselected(ctx, records)
}

// resumeUnselected takes up the shoots that the selection no longer finds, such as those that have left the seed.
func (r *run) resumeUnselected(ctx context.Context, records map[source.Key]*Record) error {
	toRead := map[source.Key]string{}
	for key, record := range records {
		if !record.Final {
			toRead[key] = record.Shoot.To
		}
	}
	selected := currentSeeds(r.moves)
	for _, key := range r.Folder.ExportedShoots() {
		if _, isSelected := selected[key]; !isSelected && records[key] == nil {
			toRead[key], records[key] = "", nil
		}
	}
	shoots, err := r.env.LoadKeys(ctx, toRead, source.Query{})
	if err != nil {
		return err
	}
	for _, key := range sortedKeys(records) {
		m, s := &move{record: records[key]}, shoots[key]
		if m.record == nil && s != nil {
			m.record = r.recordOfManualBinding(s)
		}
		if m.record != nil && m.record.wasBound(s) {
			r.continueFromRecord(m, s)
			r.moves = append(r.moves, m)
		}
	}
	return nil
}

// resume reports whether the folder shows that a selected shoot has been bound. Such a shoot is never exported
// or bound again.
func (r *run) resume(m *move, s *inspect.Snapshot) bool {
	if m.record == nil {
		m.record = r.recordOfManualBinding(s)
	}
	if m.record == nil || !m.record.wasBound(s) {
		return false
	}
	earlier := m.record.Shoot
	// A shoot that is leaving the seed of the selection may go to any seed.
	m.wantedElsewhere = !slices.Contains(r.To, earlier.To) && r.Seed != earlier.From
	r.continueFromRecord(m, s)
	if m.State == Done && (m.wantedElsewhere || !m.record.Of(s) || s.SeedName() != earlier.To || !s.Stage().IsIdle()) {
		r.blockForEarlierMigration(m)
		m.Item = Item{Namespace: m.Namespace, Name: m.Name, From: s.SeedName(), State: m.State, Detail: m.Detail}
	}
	return true
}

func (r *run) blockForEarlierMigration(m *move) {
	m.set(Blocked, fmt.Sprintf("The folder %s has an earlier migration of it, from %s to %s. Use another --dir.",
		r.Folder.Path, m.From, m.To), "")
}

// recordOfManualBinding returns a record for a shoot that was exported into the folder and bound to a destination by hand, or nil.
func (r *run) recordOfManualBinding(s *inspect.Snapshot) *Record {
	to := cmp.Or(s.BoundTo(), s.SeedName())
	if !slices.Contains(r.To, to) {
		return nil
	}
	export, err := r.Folder.ReadExport(source.KeyOf(s))
	if err != nil || !export.Of(s) || export.Shoot.Seed == to {
		return nil
	}
	return newRecord(s, Item{
		Namespace: s.Namespace, Name: s.Name, From: export.Shoot.Seed, To: to,
		Machines: len(export.Copy().State.Machines), BoundAt: r.bindingTime(s),
	})
}

func (r *run) bindingTime(s *inspect.Snapshot) time.Time {
	if at := s.BoundAt(); !at.IsZero() {
		return at.UTC()
	}
	return r.timestamp()
}

// continueFromRecord continues from the record of a shoot that is bound. s is nil if the record is final or the shoot is gone.
func (r *run) continueFromRecord(m *move, s *inspect.Snapshot) {
	m.Item = m.record.Shoot
	m.Export = r.Folder.ExportPath(m.key())
	if m.record.Final {
		return
	}
	if m.BoundAt.IsZero() {
		m.BoundAt = r.bindingTime(s)
	}
	export, err := r.Folder.ReadExport(m.key())
	if err == nil && (export.Shoot.UID != m.record.UID || export.Shoot.Seed != m.From) {
		err = fmt.Errorf("%s is not the export of this migration", m.Export)
	}
	if err == nil {
		r.beginFollowing(m, export)
		return
	}
	m.set(Failed, fmt.Sprintf("It is bound, but cannot be verified without its export: %v.", err), "")
	if s != nil {
		m.Command = r.env.Advisor(s).Plugin("verify", "--wait")
	}
	r.outcome.Fail(err)
}
