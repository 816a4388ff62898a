package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// resumeAll creates a move for each selected shoot, and for each other that the folder or the saved plan has.
// It returns the selected ones that are not bound.
func (r *run) resumeAll(ctx context.Context, selected []*inspect.Snapshot) (unbound []*move, err error) {
	records, err := r.Folder.Records()
	if err != nil {
		return nil, err
	}
	known := r.knownShoots()
	var arrived []string
	for _, s := range selected {
		m := &move{Item: Item{Namespace: s.Namespace, Name: s.Name, From: s.SeedName(), State: Ready}}
		if planned := r.planned(m.key()); planned != nil {
			m.To = planned.To
		}
		m.record = records[m.key()]
		_, isKnown := known[m.key()]
		delete(records, m.key())
		delete(known, m.key())
		if !r.resume(m, s) {
			if r.IsGroup() && !isKnown && s.Stage().IsIdle() && slices.Contains(r.To, s.SeedName()) {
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

	if err := r.resumeUnselected(ctx, records, known); err != nil {
		return nil, err
	}
	r.writeChanges(r.filter(func(m *move) bool { return !m.isQueued() })...)
	return unbound, nil
}

// resumeUnselected takes up the shoots that the selection no longer finds, such as those that have left the seed.
func (r *run) resumeUnselected(ctx context.Context, records map[source.Key]*Record, known map[source.Key]Item) error {
	toRead := map[source.Key]string{}
	for key, item := range known {
		if records[key] == nil {
			toRead[key], records[key] = item.From, nil
		}
	}
	for key, record := range records {
		if record != nil && !record.Final {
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
		item, isKnown := known[key]
		switch {
		case m.record != nil && m.record.wasBound(s):
			r.continueFromRecord(m, s)
		case isKnown:
			m = r.leftBehind(item, s)
		default:
			continue
		}
		r.moves = append(r.moves, m)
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
	m.wantedElsewhere = !slices.Contains(r.seedsFor(m.key()), earlier.To) && r.Seed != earlier.From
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
	if !slices.Contains(r.seedsFor(source.KeyOf(s)), to) {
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
	m.UID, m.Export, m.Overdue = types.UID(m.record.UID), r.Folder.ExportPath(m.key()), false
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
		r.recall(m)
		if m.Guard == ByRepair && !r.Repair {
			r.warn("%s was bound with --repair in place of the webhook, and this run does not repair it", m.ID())
		}
		return
	}
	m.set(Failed, fmt.Sprintf("It is bound, but cannot be verified without its export: %v.", err), "")
	if s != nil {
		m.Command = r.env.Advisor(s).Plugin("verify", "--wait")
	}
	r.outcome.Fail(err)
}

// recall keeps what an earlier run has seen of a shoot, and above all its failure, until this run has read it.
func (r *run) recall(m *move) {
	last := m.record.Shoot
	r.journal.read(func(h *history) {
		if shoot := h.shoots[m.key()]; shoot != nil && shoot.item.BoundAt.Equal(m.BoundAt) {
			m.APIServerDown, last.Stage = shoot.item.APIServerDown, shoot.item.Stage
		}
	})
	m.Stage = cmp.Or(last.Stage, m.Stage)
	if last.State == Failed {
		m.set(Failed, last.Detail, last.Command)
		m.Counts, m.Affected = last.Counts, last.Affected
	}
}
