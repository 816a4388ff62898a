package inspect

import (
	"encoding/json"
	"strings"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/version"
)

const (
	machineStateKey = `k:{"name":"` + v1beta1constants.DataTypeMachineState + `"}`
	// maxSaveDelay is how far a save may arrive after its timestamp, with a seed's clock that is behind.
	maxSaveDelay = 2 * time.Minute
)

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

// stateEdited returns when the machine state was last written by someone other than gardenlet or a repair, or zero.
func (m managedFields) stateEdited(timestamp time.Time) (last time.Time) {
	for _, entry := range m {
		at, _ := time.Parse(time.RFC3339, entry.Time)
		if !at.After(last) || jsonscan.Find(entry.Fields, "f:spec", "f:gardener", machineStateKey, "f:data") == nil {
			continue
		}
		// A gardenlet of another name is known by the current timestamp that it writes together with the state.
		looksLikeSave := !strings.HasPrefix(entry.Manager, "kubectl") && at.Sub(timestamp) <= maxSaveDelay &&
			jsonscan.Find(entry.Fields, "f:metadata", "f:annotations", "f:"+v1beta1constants.GardenerTimestamp) != nil
		if entry.Manager != version.Agent && entry.Manager != v1beta1constants.DeploymentNameGardenlet && !looksLikeSave {
			last = at
		}
	}
	return last
}

// StateWasEdited reports whether the saved state may have been edited since the binding. The timestamp of the save
// does not tell, because a retry raises it even if it keeps the state.
func (s *Snapshot) StateWasEdited() bool {
	return s.ShootState != nil && s.Stage().UnderWay() && !s.ShootState.stateEdited.IsZero() && !s.ShootState.stateEdited.Before(s.BoundAt())
}
