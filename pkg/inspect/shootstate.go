package inspect

import (
	"bytes"
	"fmt"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// AnnotationOverride disables one of the webhook's rules for a limited time. See package admission.
const AnnotationOverride = "machinestate.gardener.cloud/override"

// Meta is the part of an object's metadata that is safe to keep. Other annotations can hold the
// whole object, as kubectl's last-applied one does.
type Meta struct {
	Namespace, Name, UID, ResourceVersion string
	// Operation, Timestamp and Override are the values of gardener.cloud/operation,
	// gardener.cloud/timestamp and AnnotationOverride.
	Operation, Timestamp, Override string
	// Repair and Complete are the values of the annotations KeyRepair and AnnotationComplete.
	Repair, Complete string
	// SpecWritten is the last write of the spec that managedFields show, or zero.
	SpecWritten time.Time
	// Annotated is true if the object has any annotation.
	Annotated bool

	Authors Authors
}

// Time parses Timestamp. It is zero if that fails.
func (m *Meta) Time() time.Time {
	t, _ := time.Parse(time.RFC3339, m.Timestamp)
	return t
}

func parseMeta(metadata []byte) (Meta, error) {
	var meta struct {
		Namespace       string            `json:"namespace"`
		Name            string            `json:"name"`
		UID             string            `json:"uid"`
		ResourceVersion string            `json:"resourceVersion"`
		Annotations     map[string]string `json:"annotations"`
		ManagedFields   managedFields     `json:"managedFields"`
	}
	if metadata != nil {
		if err := apijson.Unmarshal(metadata, &meta); err != nil {
			return Meta{}, fmt.Errorf("metadata: %w", err)
		}
	}
	return Meta{
		Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
		Operation: meta.Annotations[v1beta1constants.GardenerOperation],
		Timestamp: meta.Annotations[v1beta1constants.GardenerTimestamp],
		Override:  meta.Annotations[AnnotationOverride],
		Repair:    meta.Annotations[KeyRepair],
		Complete:  meta.Annotations[AnnotationComplete],
		Annotated: len(meta.Annotations) > 0, SpecWritten: meta.ManagedFields.specWritten(), Authors: meta.ManagedFields.stateAuthors(),
	}, nil
}

// ShootState is a ShootState without its secrets: the two copies, and only sizes of the rest.
type ShootState struct {
	Meta
	// MachineState is the first entry named machine-state, and WorkerEntry the one for the shoot's
	// Worker. Each is nil if there is none.
	MachineState, WorkerEntry *Entry
	// GardenerEntries and ExtensionEntries are the lengths of .spec.gardener and .spec.extensions.
	GardenerEntries, ExtensionEntries int
	// Sizes has the metadata and every entry.
	Sizes []Size
}

// Entry is an entry of a ShootState that can hold machine state.
type Entry struct {
	// Index is the position in .spec.gardener or .spec.extensions.
	Index int
	// State is nil if it is absent or null, or if the entry is Mistyped.
	State []byte
	// Mistyped is true for an entry that is named machine-state but has another type. Gardener then ignores
	// any later entry of that name.
	Mistyped bool
	// HasResources is true if a Worker entry refers to resources.
	HasResources bool
}

// Size is how many bytes of JSON a part of a ShootState takes.
type Size struct {
	// Kind is "metadata", "machine-state", "secret", "resource" or the kind of an extension.
	Kind string
	// Name distinguishes the parts of one kind. It must not be shown.
	Name  string
	Bytes int
	// Tracking is how many bytes the part adds to the managedFields of a ShootState that does not have it yet.
	Tracking int
}

// The kinds of Size that are not an extension's.
const (
	SizeMetadata     = "metadata"
	SizeMachineState = v1beta1constants.DataTypeMachineState
	SizeSecret       = v1beta1constants.DataTypeSecret
	SizeResource     = "resource"
)

// ParseShootState reads a ShootState's JSON, which must be valid. The result shares no memory with data.
func ParseShootState(data []byte) (*ShootState, error) {
	object := fieldsOf(data)
	meta, err := parseMeta(object["metadata"])
	if err != nil {
		return nil, err
	}
	// The webhook parses two ShootStates per request. Scanning takes half the time of decoding, gives the size of
	// each entry, and never copies a secret.
	s := &ShootState{Meta: meta, Sizes: []Size{{Kind: SizeMetadata, Bytes: jsonscan.CompactSize(object["metadata"])}}}
	for list, entries := range jsonscan.Members(object["spec"]) {
		var add func(index int, entry fields)
		switch list {
		case "gardener":
			add = s.addGardener
		case "extensions":
			add = s.addExtension
		case "resources":
			add = s.addResource
		}
		if add == nil || jsonscan.IsNull(entries) {
			continue
		}
		if entries[0] != '[' {
			return nil, fmt.Errorf("/spec/%s is not a list", list)
		}
		index := 0
		for entry := range jsonscan.Elements(entries) {
			add(index, fieldsOf(entry))
			s.Sizes[len(s.Sizes)-1].Bytes = jsonscan.CompactSize(entry) + len(",")
			index++
		}
	}
	return s, nil
}

// fields are the members of an object that are not null.
type fields map[string][]byte

func fieldsOf(object []byte) fields {
	f := fields{}
	for key, value := range jsonscan.Members(object) {
		if !jsonscan.IsNull(value) {
			f[key] = value
		}
	}
	return f
}

func (f fields) text(key string) string { return jsonscan.String(f[key]) }

func (s *ShootState) addGardener(index int, entry fields) {
	s.GardenerEntries++
	if entry.text("name") != v1beta1constants.DataTypeMachineState || s.MachineState != nil {
		s.Sizes = append(s.Sizes, Size{Kind: SizeSecret, Name: entry.text("name")})
		return
	}
	s.Sizes = append(s.Sizes, Size{Kind: SizeMachineState})
	s.MachineState = &Entry{Index: index, Mistyped: entry.text("type") != v1beta1constants.DataTypeMachineState}
	if !s.MachineState.Mistyped {
		s.MachineState.State = bytes.Clone(entry["data"])
	}
}

func (s *ShootState) addExtension(index int, entry fields) {
	s.ExtensionEntries++
	s.Sizes = append(s.Sizes, Size{Kind: entry.text("kind"), Name: entry.text("name")})
	if entry.text("kind") != extensionsv1alpha1.WorkerResource || entry.text("name") != s.Name ||
		entry["purpose"] != nil || s.WorkerEntry != nil {
		return
	}
	s.WorkerEntry = &Entry{Index: index, State: bytes.Clone(entry["state"])}
	for range jsonscan.Elements(entry["resources"]) {
		s.WorkerEntry.HasResources = true
	}
}

func (s *ShootState) addResource(_ int, entry fields) {
	s.Sizes = append(s.Sizes, Size{Kind: SizeResource, Name: entry.text("kind") + "/" + entry.text("name")})
}

// HasEntries reports whether the ShootState holds anything. A save always has the shoot's secrets. s may be nil.
func (s *ShootState) HasEntries() bool { return s != nil && s.GardenerEntries+s.ExtensionEntries > 0 }

// Stored returns the value of SourceShootState or SourceShootStateWorker, and whether there is such a copy.
// s may be nil.
func (s *ShootState) Stored(source Source) ([]byte, bool) {
	switch {
	case s == nil:
		return nil, false
	case source == SourceShootState && s.MachineState != nil:
		return s.MachineState.State, !s.MachineState.Mistyped
	case source == SourceShootStateWorker && s.WorkerEntry != nil:
		return s.WorkerEntry.State, s.WorkerEntry.State != nil
	default:
		return nil, false
	}
}
