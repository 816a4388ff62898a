package inspect

import (
	"encoding/json"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

const machineStateKey = `k:{"name":"` + v1beta1constants.DataTypeMachineState + `"}`

// managedFields says who has last written each field of an object.
type managedFields []struct {
	Manager string          `json:"manager"`
	Time    string          `json:"time"`
	Fields  json.RawMessage `json:"fieldsV1"`
}

func (m managedFields) specWritten() (last time.Time) {
	for _, entry := range m {
		if at, _ := time.Parse(time.RFC3339, entry.Time); at.After(last) && jsonscan.Find(entry.Fields, "f:spec") != nil {
			last = at
		}
	}
	return last
}

// Authors is what managedFields show of the writes of the machine-state entry.
type Authors struct {
	// IsShown is true if some manager owns the state, and HasEditor if one of those is not gardenlet.
	IsShown, HasEditor bool
	// Edited is the last write of an editor, and Saved that of gardenlet.
	Edited, Saved time.Time
}

func (m managedFields) stateAuthors() (a Authors) {
	for _, entry := range m {
		at, _ := time.Parse(time.RFC3339, entry.Time)
		ownsState := jsonscan.Find(entry.Fields, "f:spec", "f:gardener", machineStateKey, "f:data") != nil
		a.IsShown = a.IsShown || ownsState
		switch {
		case entry.Manager == v1beta1constants.DeploymentNameGardenlet && at.After(a.Saved):
			a.Saved = at
		case entry.Manager != v1beta1constants.DeploymentNameGardenlet && ownsState && !at.Before(a.Edited):
			a.HasEditor, a.Edited = true, at
		}
	}
	return a
}

// SavedByGardenlet reports whether managedFields show that gardenlet has written the machine state since the
// binding, and nobody else. The timestamp annotation does not tell, because anyone can renew it.
func (s *Snapshot) SavedByGardenlet() bool {
	if s.ShootState == nil {
		return false
	}
	a, bound := s.ShootState.Authors, s.BoundAt()
	// An earlier editor still owns the state if gardenlet has saved the same bytes.
	isUnedited := !a.HasEditor || (!a.Edited.IsZero() && a.Edited.Before(bound))
	return a.IsShown && isUnedited && !a.Saved.IsZero() && !a.Saved.Before(bound)
}

// stateWasEdited reports whether managedFields show that the machine state is not gardenlet's save.
func (s *Snapshot) stateWasEdited() bool {
	return s.ShootState != nil && s.ShootState.Authors.IsShown && !s.SavedByGardenlet()
}
