package file

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// dumpedShoot is a shoot of a dump, with the file that it came from.
type dumpedShoot struct {
	*dump.Opened
	path string
}

func (r *reader) addDump(path string, value []byte) error {
	if slices.ContainsFunc(r.seenDumps, func(seen []byte) bool { return bytes.Equal(seen, value) }) {
		return nil
	}
	r.seenDumps = append(r.seenDumps, value)
	d, err := dump.Parse(value)
	if err != nil {
		return err
	}
	shoots, err := d.Open()
	if err != nil {
		return err
	}
	for _, shoot := range shoots {
		r.dumped = append(r.dumped, dumpedShoot{shoot, path})
		r.objectCount++
		if err := r.budget.count(shoot.Snapshot.Copies...); err != nil {
			return err
		}
	}
	return nil
}

// joinDumps adds the shoots of the dumps. Each is whole: objects from another time would make it what it never was.
func (x *shootIndex) joinDumps() error {
	for _, dumped := range x.input.dumped {
		s := dumped.Snapshot
		other := x.byKey[source.KeyOf(s)]
		// One dump can have two items of a control plane, such as a Shoot and a ShootState of another name.
		if same := x.byControlPlane[s.ControlPlaneNamespace]; other == nil && same != nil && !same.isFrom(dumped.path) {
			other = same
		}
		switch {
		case other == nil:
			x.add(s).dumped = &dumped
		case other.dumped != nil:
			return fmt.Errorf("%s and %s are both dumps of %s: pass one of them", other.dumped.path, dumped.path, s.ID())
		default:
			return fmt.Errorf("%s is a dump of %s, and other files have objects of that shoot: pass either", dumped.path, s.ID())
		}
	}
	return nil
}

func (s *shoot) isFrom(dumpPath string) bool { return s.dumped != nil && s.dumped.path == dumpPath }

// checkAddedNodes refuses Nodes beside a dump that has its own, because one of the two would go unchecked.
func (s *shoot) checkAddedNodes() error {
	if s.Nodes == nil || len(s.nodeSources) == 0 {
		return nil
	}
	return fmt.Errorf("%s is a dump of %s with its Nodes, and %s has Nodes too: leave those out, or make a new dump",
		s.dumped.path, s.ID(), s.nodeSources[0].name)
}

// replay returns what the query would have read from the clusters, and the exports and Nodes that the dump lacks.
func (s *shoot) replay(query source.Query) *inspect.Snapshot {
	own := s.dumped.Replay(&query)
	if len(s.nodeSources) > 0 {
		own.Gaps = slices.DeleteFunc(own.Gaps, func(gap inspect.Gap) bool { return gap.Input == inspect.InputNodes })
		s.addNodes(own, &query)
	}
	return own
}

// dumpOf returns nil unless the shoot comes from a dump.
func (f *Files) dumpOf(s *inspect.Snapshot) *dumpedShoot {
	i := slices.IndexFunc(f.input.dumped, func(d dumpedShoot) bool { return d.Snapshot.Redaction == s.Redaction })
	if i < 0 {
		return nil
	}
	return &f.input.dumped[i]
}

// HasDump reports whether one of the files is a dump.
func (f *Files) HasDump() bool { return len(f.input.dumped) > 0 }

// DumpTime returns when the shoot was dumped, or zero.
func (f *Files) DumpTime(s *inspect.Snapshot) time.Time {
	if dumped := f.dumpOf(s); dumped != nil {
		return dumped.Time
	}
	return time.Time{}
}

// Time returns when the latest dump was made. It is zero if the files have other shoots' objects too.
func (f *Files) Time() (latest time.Time) {
	if f.input.hasObjects() {
		return latest
	}
	for _, dumped := range f.input.dumped {
		if dumped.Time.After(latest) {
			latest = dumped.Time
		}
	}
	return latest
}
