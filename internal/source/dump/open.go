package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Opened is a shoot of a dump, decoded.
type Opened struct {
	// Snapshot has all that the dump has. Replay gives what a query would have read.
	Snapshot *inspect.Snapshot
	Stored   *Shoot
	Time     time.Time
	// Seeds are those of the dump, by name.
	Seeds map[string]*gardencorev1beta1.Seed

	seedsUnread *Failure
}

// Open decodes the shoots.
func (d *Dump) Open() ([]*Opened, error) {
	seeds := map[string]*gardencorev1beta1.Seed{}
	for _, data := range d.Seeds {
		seed, err := apijson.Parse[gardencorev1beta1.Seed](data)
		if err != nil {
			return nil, fmt.Errorf("a Seed of the dump: %w", err)
		}
		seeds[seed.Name] = seed
	}
	opened := make([]*Opened, len(d.Shoots))
	for i, shoot := range d.Shoots {
		if shoot == nil || shoot.Name == "" {
			return nil, errors.New("a shoot of the dump has no name: the file was edited")
		}
		s, err := shoot.Decode()
		if err != nil {
			return nil, fmt.Errorf("shoot %s of the dump: %w", shoot.Name, err)
		}
		s.Seed, s.BoundSeed = seeds[shoot.Seed], seeds[shoot.BoundSeed]
		opened[i] = &Opened{Snapshot: s, Stored: shoot, Time: d.Time, Seeds: seeds, seedsUnread: d.SeedsUnread}
	}
	return opened, nil
}

// Decode returns all that the dump has of the shoot, except its Seeds.
func (d *Shoot) Decode() (*inspect.Snapshot, error) {
	s := &inspect.Snapshot{
		Namespace: d.Namespace, Name: d.Name, ControlPlaneNamespace: d.ControlPlaneNamespace,
		ManagedSeed: d.OnManagedSeed, AppliedIPVS: d.AppliedIPVS, Bastions: d.Bastions, Persisted: decodeSizes(d.Persisted),
		Redaction: &inspect.Redaction{Removed: map[inspect.Source]inspect.CopyBytes{}},
	}
	s.MarkRead(d.Absent...)
	for _, gap := range d.Gaps {
		s.AddGap(inspect.Gap{Input: gap.Input, Reason: gap.Reason, Failed: gap.Failed, Err: gap.Err()})
	}
	if d.Controller != nil {
		s.Controller = new(inspect.Controller(*d.Controller))
	}
	if d.Nodes != nil {
		s.Nodes, s.AllNodes = make([]inspect.Node, len(d.Nodes.Items)), d.Nodes.All
		for i, node := range d.Nodes.Items {
			s.Nodes[i] = inspect.Node(node)
		}
	}
	d.decodeShootState(s)
	for _, decode := range []func(*inspect.Snapshot) error{d.decodeShoot, d.decodeWorker, d.decodeObjects, d.decodeCopies} {
		if err := decode(s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (d *Shoot) decodeShoot(s *inspect.Snapshot) (err error) {
	if d.Shoot == nil {
		return nil
	}
	if s.Shoot, err = source.ParseShoot(d.Shoot); err != nil {
		return fmt.Errorf("shoot: %w", err)
	}
	return nil
}

func (d *Shoot) decodeShootState(s *inspect.Snapshot) {
	state := d.ShootState
	if state == nil {
		return
	}
	entry := func(e *Entry) *inspect.Entry {
		if e == nil {
			return nil
		}
		return &inspect.Entry{Index: e.Index, Mistyped: e.Mistyped, HasResources: e.HasResources}
	}
	s.ShootState = &inspect.ShootState{
		Meta: state.Marks.meta(d.Namespace, d.Name), MachineState: entry(state.MachineState), WorkerEntry: entry(state.WorkerEntry),
		GardenerEntries: state.GardenerEntries, ExtensionEntries: state.ExtensionEntries, Sizes: decodeSizes(state.Sizes),
	}
	s.ShootState.SpecWritten = state.SpecWritten
	s.ShootState.Authors = inspect.Authors{
		IsShown: state.Authors.Shown, HasEditor: state.Authors.Edited, Edited: state.Authors.EditedAt, Saved: state.Authors.Gardenlet,
	}
}

func (m Marks) meta(namespace, name string) inspect.Meta {
	return inspect.Meta{
		Namespace: namespace, Name: name, Annotated: m != Marks{},
		Operation: m.Operation, Timestamp: m.Timestamp, Override: m.Override, Repair: m.Repair, Complete: m.Complete,
	}
}

func decodeSizes(stored []Size) (sizes []inspect.Size) {
	for _, size := range stored {
		sizes = append(sizes, inspect.Size(size))
	}
	return sizes
}

func (d *Shoot) decodeWorker(s *inspect.Snapshot) error {
	if d.Worker == nil {
		return nil
	}
	w := &inspect.Worker{
		Meta: d.Worker.Marks.meta(d.ControlPlaneNamespace, d.Worker.Name), LastError: d.Worker.LastError, Bytes: d.Worker.Bytes,
		Maximums: map[string]int32{},
	}
	for _, wanted := range d.Worker.Wanted {
		w.Wanted = append(w.Wanted, wanted.Name)
		if wanted.Maximum != nil {
			w.Maximums[wanted.Name] = *wanted.Maximum
		}
	}
	if err := cmp.Or(decodeIfSet(d.Worker.Pools, &w.Pools), decodeIfSet(d.Worker.LastOperation, &w.LastOperation)); err != nil {
		return fmt.Errorf("worker: %w", err)
	}
	s.Worker = w
	return nil
}

func decodeIfSet[T any](data []byte, into *T) error {
	if data == nil {
		return nil
	}
	return apijson.Unmarshal(data, into)
}

func (d *Shoot) decodeObjects(s *inspect.Snapshot) error {
	if d.Live == nil {
		return nil
	}
	s.Objects = &inspect.Objects{}
	add := func(kind string, objects []json.RawMessage) error {
		for _, object := range objects {
			if err := s.Objects.Add(kind, object); err != nil {
				return fmt.Errorf("%s %s: %w", kind, apijson.KeyOf(object).Name, err)
			}
		}
		return nil
	}
	err := cmp.Or(add(inspect.KindMachineDeployment, d.Live.Deployments), add(inspect.KindMachineSet, d.Live.Sets),
		add(inspect.KindMachine, d.Live.Machines))
	completeMetadata(s.Objects.Deployments, d.ControlPlaneNamespace)
	completeMetadata(s.Objects.Sets, d.ControlPlaneNamespace)
	completeMetadata(s.Objects.Machines, d.ControlPlaneNamespace)
	return err
}

// completeMetadata adds what a dump does not repeat for each object. A plan tells a deletion by its UID.
func completeMetadata[T metav1.Object](objects []T, namespace string) {
	for _, object := range objects {
		object.SetNamespace(namespace)
		object.SetUID("redacted")
	}
}
