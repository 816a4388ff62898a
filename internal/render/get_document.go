package render

import (
	"cmp"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Heading holds the fields about a shoot that the documents of get and check share.
type Heading struct {
	Namespace             string        `json:"namespace"`
	Name                  string        `json:"name"`
	ControlPlaneNamespace string        `json:"controlPlaneNamespace"`
	Stage                 inspect.Stage `json:"stage"`
	Seed                  string        `json:"seed"`
	// BoundTo is spec.seedName, if that is another seed.
	BoundTo   string            `json:"boundTo,omitempty"`
	Gardenlet inspect.Gardenlet `json:"gardenlet"`
	// Unread lists the inputs that could not be read.
	Unread []inspect.Gap `json:"unread,omitempty"`
}

func headingOf(s *inspect.Snapshot) Heading {
	return Heading{
		Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace,
		Stage: s.Stage(), Seed: s.SeedName(), BoundTo: s.BoundTo(), Gardenlet: s.Gardenlet(),
		Unread: slices.DeleteFunc(slices.Clone(s.Gaps), func(g inspect.Gap) bool { return !g.Failed }),
	}
}

// Shown is a shoot to print. Used is the copy to show in detail, or nil if there is none.
type Shown struct {
	*inspect.Snapshot
	Used *inspect.Copy
	// Only hides the other copies.
	Only bool
}

func (s Shown) copies() []*inspect.Copy {
	var copies []*inspect.Copy
	for _, source := range inspect.Sources() {
		if c := s.Copy(source); c != nil && (!s.Only || c == s.Used) {
			copies = append(copies, c)
		}
	}
	return copies
}

// GetItem is one shoot in the output of get.
type GetItem struct {
	Heading
	// Source is the copy that the others are compared with.
	Source inspect.Source `json:"source,omitempty"`
	Copies []CopyItem     `json:"copies"`
}

// CopyItem is one copy in the output of get.
type CopyItem struct {
	Source       inspect.Source    `json:"source"`
	Format       inspect.Format    `json:"format"`
	Error        string            `json:"error,omitempty"`
	Bytes        int               `json:"bytes,omitempty"`
	SavedAt      time.Time         `json:"savedAt,omitzero"`
	Agrees       bool              `json:"agrees"`
	RestoreReads bool              `json:"restoreReads"`
	Duplicate    bool              `json:"duplicate"`
	HandOver     bool              `json:"handOver"`
	Deployments  []DeploymentItem  `json:"deployments"`
	Machines     []MachineItem     `json:"machines"`
	LeftOut      []inspect.LeftOut `json:"leftOut,omitzero"`
}

// DeploymentItem is one entry of a copy.
type DeploymentItem struct {
	Name     string   `json:"name"`
	Null     bool     `json:"null,omitempty"`
	Pool     string   `json:"pool,omitempty"`
	Zone     string   `json:"zone,omitempty"`
	Replicas int32    `json:"replicas"`
	Sets     []string `json:"sets"`
	Machines int      `json:"machines"`
}

// MachineItem is one machine of a copy.
type MachineItem struct {
	inspect.Identity
	inspect.Template
	Phase string `json:"phase,omitempty"`
}

// GetDocument returns what get prints as JSON.
func GetDocument(shoots []Shown) List[GetItem] {
	document := List[GetItem]{Items: []GetItem{}}
	for _, s := range shoots {
		item := GetItem{Heading: headingOf(s.Snapshot), Copies: []CopyItem{}}
		for _, c := range s.copies() {
			item.Copies = append(item.Copies, s.copyItem(c))
		}
		if s.Used != nil {
			item.Source = s.Used.Source
		}
		document.Items = append(document.Items, item)
	}
	return document
}

func (s Shown) agrees(c *inspect.Copy) bool {
	return c == s.Used || (s.Used != nil && c.Format.IsMachineState() && s.Used.Format.IsMachineState() && c.State.Agrees(s.Used.State))
}

func (s Shown) liveMachines(c *inspect.Copy) map[string]*inspect.LiveMachine {
	if c.Source != inspect.SourceLive {
		return nil
	}
	return s.Objects.MachinesByName()
}

func (s Shown) copyItem(c *inspect.Copy) CopyItem {
	item := CopyItem{
		Source: c.Source, Format: c.Format, Bytes: storedSize(c), SavedAt: c.Time, Agrees: s.agrees(c),
		RestoreReads: c.Source == s.RestoreSource(), Duplicate: s.Harm(c) != inspect.HarmNone, HandOver: s.IsHandOver(c),
		Deployments: []DeploymentItem{}, Machines: make([]MachineItem, len(c.State.Machines)),
	}
	if c.Err != nil {
		item.Error = c.Err.Error()
	}
	if c.Source == inspect.SourceLive {
		item.LeftOut = append([]inspect.LeftOut{}, c.LeftOut...)
	}
	for i := range c.State.Deployments {
		item.Deployments = append(item.Deployments, deploymentItem(&c.State.Deployments[i]))
	}
	live := s.liveMachines(c)
	for i, m := range c.State.Machines {
		item.Machines[i] = MachineItem{Identity: m.Identity, Template: m.Template}
		if object := live[m.Name]; object != nil {
			item.Machines[i].Phase = string(object.Phase())
		}
	}
	return item
}

// storedSize returns the size of a copy without a file's indentation. It is 0 for an export, whose state is uncompressed.
func storedSize(c *inspect.Copy) int {
	if c.Detached {
		return 0
	}
	return apijson.Size(c.Raw)
}

func deploymentItem(d *inspect.Deployment) DeploymentItem {
	item := DeploymentItem{Name: d.Name, Null: d.Null, Replicas: d.Replicas, Sets: []string{}}
	for _, set := range d.Sets {
		item.Sets = append(item.Sets, set.Name)
		item.Pool = cmp.Or(item.Pool, set.Pool)
		item.Zone = cmp.Or(item.Zone, set.Zone)
	}
	for _, m := range d.Counted() {
		item.Machines++
		item.Pool = cmp.Or(item.Pool, m.Pool)
		item.Zone = cmp.Or(item.Zone, m.Zone)
	}
	return item
}
