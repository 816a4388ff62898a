package get

import (
	"cmp"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// shownShoot is a shoot to print. Used is the copy to show in detail, or nil if there is none.
type shownShoot struct {
	*inspect.Snapshot
	Used *inspect.Copy
	// Only hides the other copies.
	Only bool
	// Machine, if set, hides the other machines.
	Machine machineSelector
	outlook
	Advisor advice.Advisor
}

func (s shownShoot) copies() []*inspect.Copy {
	if s.Only && s.Used != nil {
		return []*inspect.Copy{s.Used}
	}
	var copies []*inspect.Copy
	for _, source := range inspect.Sources() {
		if c := s.Copy(source); c != nil && !s.Only {
			copies = append(copies, c)
		}
	}
	return copies
}

// Status is where a shoot's migration stands, and whether the shoot sleeps.
type Status struct {
	// Destination is set at every stage but idle.
	Destination string `json:"destination,omitempty"`
	// Progress is that of Migrate or Restore, in percent.
	Progress   *int32    `json:"progress,omitempty"`
	StageSince time.Time `json:"stageSince,omitzero"`
	Hibernated bool      `json:"hibernated"`
}

func (s shownShoot) status() Status {
	status := Status{Hibernated: s.Hibernated()}
	stage, op := s.Stage(), s.LastOperation()
	if !stage.IsBound() {
		return status
	}
	status.Destination = cmp.Or(s.BoundTo(), s.SeedName())
	switch cycle := s.Shoot.Status.RetryCycleStartTime; {
	case stage.AwaitsMigrate():
		status.StageSince = s.BoundAt()
	case stage.AwaitsRestore():
		status.StageSince = op.LastUpdateTime.Time
	// gardenlet starts a retry cycle with each operation.
	case cycle != nil && !cycle.Time.Before(s.BoundAt()):
		status.StageSince = cycle.Time
	case stage.EmptiesSource():
		status.StageSince = s.MigrationStart()
	}
	status.StageSince = status.StageSince.UTC()
	if !stage.AwaitsMigrate() {
		status.Progress = &op.Progress
	}
	return status
}

// Item is one shoot in the output of get.
type Item struct {
	output.Heading
	Status
	Risk Risk `json:"risk"`
	// Source is the copy that the others are compared with, and MachineCount the number of its machines.
	Source       inspect.Source `json:"source,omitempty"`
	MachineCount int            `json:"machineCount"`
	Copies       []CopyItem     `json:"copies"`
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

// document returns what get prints as JSON.
func document(shoots []shownShoot) output.List[Item] {
	document := output.List[Item]{Items: []Item{}}
	for _, s := range shoots {
		document.Items = append(document.Items, s.item())
	}
	return document
}

func (s shownShoot) item() Item {
	item := Item{Heading: output.HeadingOf(s.Snapshot), Status: s.status(), Risk: s.Risk, Copies: []CopyItem{}}
	for _, c := range s.copies() {
		item.Copies = append(item.Copies, s.copyItem(c))
	}
	if s.Used != nil {
		item.Source = s.Used.Source
		item.MachineCount = len(s.Used.State.Machines)
	}
	return item
}

func (s shownShoot) agrees(c *inspect.Copy) bool {
	return c == s.Used || (s.Used != nil && c.Format.IsMachineState() && s.Used.Format.IsMachineState() && c.State.Agrees(s.Used.State))
}

func (s shownShoot) liveMachines(c *inspect.Copy) map[string]*inspect.LiveMachine {
	if c.Source != inspect.SourceLive {
		return nil
	}
	return s.Objects.MachinesByName()
}

func (s shownShoot) copyItem(c *inspect.Copy) CopyItem {
	item := CopyItem{
		Source: c.Source, Format: c.Format, Bytes: s.storedSize(c), SavedAt: c.Time, Agrees: s.agrees(c),
		RestoreReads: c.Source == s.RestoreSource(), Duplicate: s.Harm(c) != inspect.HarmNone, HandOver: s.IsHandOver(c),
		Deployments: []DeploymentItem{}, Machines: s.machineItems(c),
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
	return item
}

func (s shownShoot) machineItems(c *inspect.Copy) []MachineItem {
	live := s.liveMachines(c)
	machines := s.Machine.Select(s.Snapshot, c)
	items := make([]MachineItem, len(machines))
	for i, m := range machines {
		items[i] = MachineItem{Identity: m.Identity, Template: m.Template}
		if object := live[m.Name]; object != nil {
			items[i].Phase = string(object.Phase())
		}
	}
	return items
}

// storedSize returns the size of a copy without a file's indentation. It is 0 for an export, whose state is uncompressed.
func (s shownShoot) storedSize(c *inspect.Copy) int {
	switch {
	case c.Detached:
		return 0
	case s.IsRedacted(c):
		return s.StoredBytes(c)
	default:
		return apijson.Size(c.Raw)
	}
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
