package inspect

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

// The type of an Export.
const (
	ExportAPIVersion = "machinestate.gardener.cloud/v1"
	ExportKind       = "MachineStateExport"
)

// Export is one copy of a shoot's machine state, in a stable format for storing in a file.
type Export struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Shoot      ExportedShoot `json:"shoot"`
	Source     Source        `json:"source"`
	// Format is how the source stored the copy.
	Format Format `json:"format"`
	// Time is when the export was made, and SavedAt when the source was written, if that is known.
	Time    time.Time `json:"time"`
	SavedAt time.Time `json:"savedAt,omitzero"`
	// Digest covers the shoot's namespace and name, LeftOut and State.
	Digest  string    `json:"digest"`
	LeftOut []LeftOut `json:"leftOut"`
	// Preserved names the Machines that were unhealthy and preserved, which only their status shows. It is nil if that is not known.
	Preserved []string `json:"preserved,omitzero"`
	// UnmanagedNodes names the Nodes that were known to be joined by hand. Once the saved state is damaged, nothing else may show that.
	UnmanagedNodes []string `json:"unmanagedNodes,omitempty"`
	// Complete is true if the export has every VM of a complete record, and false if something showed
	// that it may not. It is nil if neither is known.
	Complete *bool `json:"complete,omitempty"`
	// Recreated is set in the export of a rescue, whose LeftOut are the machines that it came too late for. It names
	// the Machines that the rescue has created.
	Recreated []string `json:"recreated,omitzero"`
	// State is in FormatPlain for machine state. For any other format it is the stored value.
	State json.RawMessage `json:"state"`
}

// ExportedShoot identifies the shoot of an Export, and its seed and stage at the time.
type ExportedShoot struct {
	Namespace             string    `json:"namespace"`
	Name                  string    `json:"name"`
	UID                   string    `json:"uid,omitempty"`
	ControlPlaneNamespace string    `json:"controlPlaneNamespace,omitempty"`
	Seed                  string    `json:"seed,omitempty"`
	Stage                 Stage     `json:"stage,omitempty"`
	Gardenlet             Gardenlet `json:"gardenlet,omitempty"`
}

// NewExport exports one of the snapshot's copies.
func NewExport(s *Snapshot, c *Copy, now time.Time) (*Export, error) {
	if c.Source == SourceNodes {
		return nil, errors.New("the Nodes cannot be exported: they have no classes, sets or replicas")
	}
	if c.export != nil {
		return new(*c.export), nil
	}
	e := &Export{
		APIVersion: ExportAPIVersion,
		Kind:       ExportKind,
		Shoot: ExportedShoot{
			Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace,
			Seed: s.SeedName(), Stage: s.Stage(), Gardenlet: s.Gardenlet(),
		},
		Source:  c.Source,
		Format:  c.Format,
		Time:    now.UTC().Truncate(time.Second),
		SavedAt: c.Time,
		LeftOut: append([]LeftOut{}, c.LeftOut...),
		State:   c.Raw,
	}
	if s.Shoot != nil {
		e.Shoot.UID = string(s.Shoot.UID)
	}
	if c.Source == SourceLive && !c.Detached && s.Objects != nil {
		e.Preserved, e.UnmanagedNodes = s.Objects.preservedAndUnhealthy(), s.unmanagedNodes
	}
	e.Complete = s.listsEveryVM(c)
	switch {
	case c.Format.IsMachineState():
		e.State = c.State.Plain()
	case len(bytes.TrimSpace(c.Raw)) == 0:
		e.State = []byte("null")
	}
	var err error
	e.Digest, err = e.digest()
	return e, err
}

// digest hashes the canonical JSON of RFC 8785, so that converting to YAML or reformatting does not change it.
func (e *Export) digest() (string, error) {
	head, err := json.Marshal([]any{e.Shoot.Namespace, e.Shoot.Name, append([]LeftOut{}, e.LeftOut...)})
	if err != nil {
		return "", err
	}
	covered := jsontext.Value(slices.Concat(head[:len(head)-1], []byte(","), e.State, []byte("]")))
	if err := covered.Canonicalize(jsontext.AllowInvalidUTF8(true)); err != nil {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return "", errors.New("the state has a duplicate key, which an export cannot store; use -o raw")
		}
		return "", errors.New("the state is not JSON")
	}
	sum := sha256.Sum256(covered)
	return "sha256:" + hex.EncodeToString(sum[:]), nil
}

// ParseExport reads an export's JSON. It returns an error if the digest does not match.
func ParseExport(data []byte) (*Export, error) {
	e := &Export{}
	if err := apijson.Unmarshal(data, e); err != nil {
		return nil, err
	}
	switch {
	case e.Kind != ExportKind:
		return nil, fmt.Errorf("kind is %q, not %s", e.Kind, ExportKind)
	case e.APIVersion != ExportAPIVersion:
		return nil, fmt.Errorf("export version %q is unknown: this release reads %s", e.APIVersion, ExportAPIVersion)
	case !slices.Contains(Sources(), e.Source):
		return nil, fmt.Errorf("the export's source %q is unknown", e.Source)
	case !e.Format.IsMachineState() && !slices.Contains([]Format{FormatForeign, FormatEmpty, FormatUnreadable}, e.Format):
		return nil, fmt.Errorf("the export's format %q is unknown", e.Format)
	case e.State == nil || e.Time.IsZero():
		return nil, errors.New("the export has no state or no time: the file is truncated")
	}
	digest, err := e.digest()
	if err != nil {
		return nil, err
	}
	if digest != e.Digest {
		return nil, errors.New("the export's digest does not match its content: the file is truncated or was edited")
	}
	return e, nil
}

// Copy decodes the exported copy.
func (e *Export) Copy() *Copy {
	c := Decode(e.Source, e.State)
	if c.Format == FormatPlain && e.Format.IsMachineState() {
		c.Format = e.Format
	}
	c.LeftOut, c.unmanagedNodes = e.LeftOut, e.UnmanagedNodes
	c.Time = e.SavedAt
	c.Detached = true
	if c.Time.IsZero() {
		c.Time = e.Time
	}
	return c
}

// Of reports whether the export belongs to that shoot. Fields that are empty on either side are not compared.
func (e *Export) Of(s *Snapshot) bool {
	same := func(a, b string) bool { return a == "" || b == "" || a == b }
	return e.Shoot.Name == s.Name && same(e.Shoot.Namespace, s.Namespace) && same(e.Shoot.ControlPlaneNamespace, s.ControlPlaneNamespace) &&
		(s.Shoot == nil || same(e.Shoot.UID, string(s.Shoot.UID)))
}
