package inspect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// AnnotationComplete holds a Confirmation on the ShootState, and a Snapshot.Clearance on the Worker.
const AnnotationComplete = "machinestate.gardener.cloud/complete"

// Confirmation says that a repair has found one saved state, of one migration, to list every VM.
type Confirmation struct {
	Digest string `json:"digest"`
	// Seed is the destination. It tells the migration where the time of the binding is not known.
	Seed    string    `json:"seed"`
	BoundAt time.Time `json:"boundAt,omitzero"`
	// AfterLoss is true if VMs were deleted before, or may have been. The state does not list those.
	AfterLoss bool `json:"afterLoss,omitempty"`
	// RescuedAt is when a rescue created Machines for VMs that may have been deleted already, or zero.
	RescuedAt time.Time `json:"rescuedAt,omitzero"`
}

// Confirm returns the value of AnnotationComplete for a state of the shoot's latest migration. It takes AfterLoss
// and RescuedAt from c.
func (s *Snapshot) Confirm(state *State, c Confirmation) string {
	c.Digest, c.Seed, c.BoundAt = state.Digest(), s.destination(), s.BoundAt().UTC()
	value, _ := json.Marshal(c)
	return string(value)
}

// Confirmation returns the one of the shoot's latest migration, or nil. The saved state may have changed since.
func (s *Snapshot) Confirmation() *Confirmation {
	var c Confirmation
	if s.ShootState == nil || json.Unmarshal([]byte(s.ShootState.Complete), &c) != nil || c.Seed != s.destination() {
		return nil
	}
	if bound := s.BoundAt(); !bound.IsZero() && !c.BoundAt.IsZero() && !bound.Equal(c.BoundAt) {
		return nil
	}
	return &c
}

func (s *Snapshot) destination() string { return cmp.Or(s.BoundTo(), s.SeedName()) }

func (s *Snapshot) confirms(c *Copy) bool {
	confirmation := s.Confirmation()
	return confirmation != nil && c.Format.IsMachineState() && confirmation.Digest == c.State.Digest()
}

// Digest is the same for a state and for its export, whichever way that was formatted.
func (s *State) Digest() string {
	plain := jsontext.Value(s.Plain())
	// A state with a duplicate key has no export, so its own bytes will do.
	_ = plain.Canonicalize(jsontext.AllowInvalidUTF8(true))
	sum := sha256.Sum256(plain)
	return "sha256:" + hex.EncodeToString(sum[:])
}
