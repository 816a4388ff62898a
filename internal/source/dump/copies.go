package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Stand-ins for the stored values that a dump has nothing of. Each has the format of its original.
var standIns = map[inspect.Format]string{
	inspect.FormatEmpty:      `{}`,
	inspect.FormatForeign:    `{"redacted":true}`,
	inspect.FormatUnreadable: `{"state":"redacted"}`,
}

// decodeCopies puts the stored copies into the ShootState and the Worker, and decodes all copies.
func (d *Shoot) decodeCopies(s *inspect.Snapshot) error {
	stored, values := map[inspect.Source]*Copy{}, map[inspect.Source]*[]byte{}
	if state := d.ShootState; state != nil && state.MachineState != nil {
		stored[inspect.SourceShootState], values[inspect.SourceShootState] = state.MachineState.State, &s.ShootState.MachineState.State
	}
	if state := d.ShootState; state != nil && state.WorkerEntry != nil {
		stored[inspect.SourceShootStateWorker] = state.WorkerEntry.State
		values[inspect.SourceShootStateWorker] = &s.ShootState.WorkerEntry.State
	}
	if d.Worker != nil {
		stored[inspect.SourceWorker], values[inspect.SourceWorker] = d.Worker.State, &s.Worker.State
	}
	states := map[inspect.Source]*inspect.State{}
	if s.Objects != nil {
		states[inspect.SourceLive] = s.Objects.Copy().State
	}
	for _, source := range inspect.Sources() {
		if c := stored[source]; c != nil {
			var err error
			if *values[source], states[source], err = c.value(states); err != nil {
				return fmt.Errorf("the %s copy: %w", source, err)
			}
		}
	}

	s.DecodeCopies()
	for _, c := range s.Copies {
		if c.Source == inspect.SourceLive {
			s.Redaction.Removed[c.Source] = d.Live.Bytes.removedFrom(c)
		} else if original := stored[c.Source]; original != nil {
			s.Redaction.Removed[c.Source], c.Err = original.Bytes.removedFrom(c), original.err()
		}
	}
	return d.decodeSafetyCopy(s, states)
}

// value returns a stored value in the copy's format, and its state if it has one. earlier has the copies for SameAs.
func (c *Copy) value(earlier map[inspect.Source]*inspect.State) ([]byte, *inspect.State, error) {
	if standIn, has := standIns[c.Format]; has {
		return []byte(standIn), nil, nil
	}
	state, err := c.state(earlier)
	switch {
	case err != nil:
		return nil, nil, err
	case c.Format == inspect.FormatCompressed:
		return state.Compressed(), state, nil
	case c.Format == inspect.FormatPlain:
		return state.Plain(), state, nil
	default:
		return nil, nil, fmt.Errorf("its format %q is unknown", c.Format)
	}
}

func (c *Copy) state(earlier map[inspect.Source]*inspect.State) (*inspect.State, error) {
	if c.SameAs != "" && earlier[c.SameAs] != nil {
		return earlier[c.SameAs], nil
	}
	if !bytes.HasPrefix(c.Entries, []byte("{")) {
		return nil, errors.New("it has no entries: the file was edited")
	}
	plain, err := json.Marshal(struct {
		Entries json.RawMessage `json:"machineDeployments"`
		Rest    string          `json:"redacted,omitempty"`
	}{c.Entries, c.Rest})
	if err != nil {
		return nil, err
	}
	decoded := inspect.Decode(inspect.SourceShootState, plain)
	return decoded.State, decoded.Err
}

func (c *Copy) err() error {
	switch {
	case c.Format != inspect.FormatUnreadable:
		return nil
	case c.Limit != "":
		return &inspect.LimitError{Limit: c.Limit}
	default:
		return errors.New(c.Problem)
	}
}

func (b Bytes) removedFrom(c *inspect.Copy) inspect.CopyBytes {
	removed := inspect.CopyBytes{Stored: b.Stored - len(c.Raw)}
	if b.Compressed > 0 {
		removed.Compressed = b.Compressed - len(c.State.Compressed())
	}
	if b.Plain > 0 {
		removed.Plain = b.Plain - len(c.State.Plain())
	}
	return removed
}

func (d *Shoot) decodeSafetyCopy(s *inspect.Snapshot, states map[inspect.Source]*inspect.State) error {
	kept := d.SafetyCopy
	if kept == nil {
		return nil
	}
	value, state, err := kept.State.value(states)
	if err != nil {
		return fmt.Errorf("the safety copy: %w", err)
	}
	if state != nil {
		value = state.Plain()
	}
	export := &inspect.Export{
		APIVersion: inspect.ExportAPIVersion, Kind: inspect.ExportKind, Source: inspect.SourceShootState, Format: kept.State.Format,
		Shoot: inspect.ExportedShoot{
			Namespace: d.Namespace, Name: d.Name, ControlPlaneNamespace: d.ControlPlaneNamespace,
			Seed: kept.Seed, Stage: kept.Stage, Gardenlet: kept.Gardenlet,
		},
		Time: kept.Time, SavedAt: kept.SavedAt, Complete: kept.Complete, LeftOut: []inspect.LeftOut{}, State: value,
	}
	if s.Shoot != nil {
		export.Shoot.UID = string(s.Shoot.UID)
	}
	s.SetSafetyCopy(export)
	s.SafetyCopy().Err = kept.State.err()
	return nil
}
