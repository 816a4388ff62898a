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

// authors is what managedFields show of the writes of the machine-state entry.
type authors struct {
	// isShown is true if some manager owns the state, and hasEditor if one of those is not gardenlet.
	isShown, hasEditor bool
	// edited is the last write of an editor, and saved that of gardenlet.
	edited, saved time.Time
}

func (m managedFields) stateAuthors() (a authors) {
	for _, entry := range m {
		at, _ := time.Parse(time.RFC3339, entry.Time)
		ownsState := jsonscan.Find(entry.Fields, "f:spec", "f:gardener", machineStateKey, "f:data") != nil
		a.isShown = a.isShown || ownsState
		switch {
		case entry.Manager == v1beta1constants.DeploymentNameGardenlet && at.After(a.saved):
			a.saved = at
		case entry.Manager != v1beta1constants.DeploymentNameGardenlet && ownsState && !at.Before(a.edited):
			a.hasEditor, a.edited = true, at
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
	a, bound := s.ShootState.authors, s.BoundAt()
	// An earlier editor still owns the state if gardenlet has saved the same bytes.
	isUnedited := !a.hasEditor || (!a.edited.IsZero() && a.edited.Before(bound))
	return a.isShown && isUnedited && !a.saved.IsZero() && !a.saved.Before(bound)
}

// stateWasEdited reports whether managedFields show that the machine state is not gardenlet's save.
func (s *Snapshot) stateWasEdited() bool {
	return s.ShootState != nil && s.ShootState.authors.isShown && !s.SavedByGardenlet()
}
