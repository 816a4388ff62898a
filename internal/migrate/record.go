package migrate

import (
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// RecordKind is the kind of a Record. Its version is that of an export.
const RecordKind = "MigrationRecord"

// Record is what a later run must know of a shoot. It is first written before the export and the binding.
type Record struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	UID        string `json:"uid"`
	// EarlierBinding is the time of the Shoot's latest binding before this one, by the garden's clock.
	EarlierBinding time.Time `json:"earlierBinding,omitzero"`
	// Final means that the shoot is not verified again. Its machines change for other reasons from then on.
	Final bool `json:"final"`
	// MachinesKept says that the last verification was ok, so that a failure is about the shoot's health alone.
	MachinesKept bool `json:"machinesKept,omitempty"`
	// TrueConditions are those before the binding, or nil if they are not known.
	TrueConditions []gardencorev1beta1.ConditionType `json:"trueConditions,omitzero"`
	Shoot          Item                              `json:"shoot"`
}

// newRecord returns the record of a shoot that is about to be bound.
func newRecord(s *inspect.Snapshot, item Item) *Record {
	return &Record{
		APIVersion: inspect.ExportAPIVersion, Kind: RecordKind, UID: string(s.Shoot.UID), EarlierBinding: s.BoundAt().UTC(), Shoot: item,
	}
}

// Of reports whether the record is of this shoot, which may be nil, and not of an earlier one with its name.
func (r *Record) Of(s *inspect.Snapshot) bool {
	return s != nil && s.Shoot != nil && string(s.Shoot.UID) == r.UID
}

// wasBound reports whether the binding has happened. A run can end before it has recorded that, so the Shoot
// is asked too. s may be nil.
func (r *Record) wasBound(s *inspect.Snapshot) bool {
	if !r.Shoot.BoundAt.IsZero() {
		return true
	}
	return r.Of(s) && (!s.Stage().IsIdle() || s.SeedName() != r.Shoot.From || s.BoundAt().After(r.EarlierBinding))
}

// conditionsToRecover takes those that allow a binding where the ones before it are not known.
func (r *Record) conditionsToRecover() []gardencorev1beta1.ConditionType {
	if r.TrueConditions == nil {
		return inspect.ControlPlaneConditions()
	}
	return r.TrueConditions
}
