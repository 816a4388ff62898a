// Package dump has the format of a dump, and turns one into the Snapshots that the clusters would have given.
// Package redact makes dumps.
package dump

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// The type of a Dump.
const (
	APIVersion = "machinestate.gardener.cloud/v1"
	Kind       = "MachineStateDump"
)

// Dump is what was read about some shoots at one time, without anything that may be secret. It is stored data, so it
// uses no struct of the model. Its objects have no kind and its states another layout, so that no part that is cut out
// of it passes for a whole object or state.
type Dump struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Time is the API server's.
	Time  time.Time         `json:"time"`
	Seeds []json.RawMessage `json:"seeds,omitempty"`
	// SeedsUnread is why Seeds has only those of the shoots.
	SeedsUnread *Failure `json:"seedsUnread,omitempty"`
	Shoots      []*Shoot `json:"shoots"`
	// WrittenBy is the plugin's version. It comes last, also with sorted keys, so a truncated file lacks it.
	WrittenBy string `json:"writtenBy"`
}

// Shoot is one shoot of a Dump. An input that it neither has nor lists as Absent was not read.
type Shoot struct {
	Namespace             string `json:"namespace,omitempty"`
	Name                  string `json:"name"`
	ControlPlaneNamespace string `json:"controlPlaneNamespace,omitempty"`

	Absent []inspect.Input `json:"absent,omitempty"`
	Gaps   []Gap           `json:"gaps,omitempty"`

	Shoot json.RawMessage `json:"shoot,omitempty"`
	// Seed and BoundSeed name items of Dump.Seeds.
	Seed          string `json:"seed,omitempty"`
	BoundSeed     string `json:"boundSeed,omitempty"`
	OnManagedSeed bool   `json:"onManagedSeed,omitempty"`
	// RunsSeed names the ManagedSeed that runs in the shoot.
	RunsSeed      string   `json:"runsSeed,omitempty"`
	SeedProviders []string `json:"seedProviders,omitempty"`
	Bastions      []string `json:"bastions,omitempty"`
	AppliedIPVS   *bool    `json:"appliedIPVS,omitempty"`

	ShootState *ShootState `json:"shootState,omitempty"`
	Worker     *Worker     `json:"worker,omitempty"`
	Live       *Live       `json:"live,omitempty"`
	Controller *Controller `json:"controller,omitempty"`
	Persisted  []Size      `json:"persisted,omitempty"`
	Nodes      *Nodes      `json:"nodes,omitempty"`
	SafetyCopy *SafetyCopy `json:"safetyCopy,omitempty"`

	OtherSeeds  []OtherSeed  `json:"otherSeeds,omitempty"`
	Destination *Destination `json:"destination,omitempty"`
	Events      []Events     `json:"events,omitempty"`
}

// Gap is an input that was not read.
type Gap struct {
	Input  inspect.Input `json:"input"`
	Failed bool          `json:"failed,omitempty"`
	Failure
}

// Marks are the annotations of a ShootState or a Worker that a verdict reads.
type Marks struct {
	Operation string `json:"operation,omitempty"`
	Timestamp string `json:"timestamp,omitempty"`
	Override  string `json:"override,omitempty"`
	Repair    string `json:"repair,omitempty"`
	Complete  string `json:"complete,omitempty"`
}

// ShootState is the two copies in a ShootState, who wrote them, and the sizes of the rest.
type ShootState struct {
	Marks       Marks     `json:"marks,omitzero"`
	SpecWritten time.Time `json:"specWritten,omitzero"`
	Authors     Authors   `json:"authors,omitzero"`

	MachineState     *Entry `json:"machineState,omitempty"`
	WorkerEntry      *Entry `json:"workerEntry,omitempty"`
	GardenerEntries  int    `json:"gardenerEntries"`
	ExtensionEntries int    `json:"extensionEntries"`
	Sizes            []Size `json:"sizes"`
}

// Authors is what managedFields show of the writes of the machine state.
type Authors struct {
	Shown     bool      `json:"shown,omitempty"`
	Edited    bool      `json:"edited,omitempty"`
	EditedAt  time.Time `json:"editedAt,omitzero"`
	Gardenlet time.Time `json:"gardenletAt,omitzero"`
}

// Entry is an entry of a ShootState that can hold machine state.
type Entry struct {
	Index        int   `json:"index"`
	Mistyped     bool  `json:"mistyped,omitempty"`
	HasResources bool  `json:"hasResources,omitempty"`
	State        *Copy `json:"state,omitempty"`
}

// Size is the size of a part of a ShootState.
type Size struct {
	Kind     string `json:"kind"`
	Name     string `json:"name,omitempty"`
	Bytes    int    `json:"bytes"`
	Tracking int    `json:"tracking,omitempty"`
}

// Worker is a Worker and its copy.
type Worker struct {
	Name          string             `json:"name"`
	Marks         Marks              `json:"marks,omitzero"`
	Pools         json.RawMessage    `json:"pools,omitempty"`
	Wanted        []WantedDeployment `json:"wanted,omitempty"`
	LastOperation json.RawMessage    `json:"lastOperation,omitempty"`
	LastError     string             `json:"lastError,omitempty"`
	// Bytes is its size without the state.
	Bytes int   `json:"bytes"`
	State *Copy `json:"state,omitempty"`
}

// WantedDeployment is a MachineDeployment that the provider extension has asked for.
type WantedDeployment struct {
	Name    string `json:"name"`
	Maximum *int32 `json:"maximum,omitempty"`
}

// Live is the machine objects in the seed.
type Live struct {
	Bytes       Bytes             `json:"bytes"`
	Deployments []json.RawMessage `json:"deployments,omitempty"`
	Sets        []json.RawMessage `json:"sets,omitempty"`
	Machines    []json.RawMessage `json:"machines,omitempty"`
}

// Copy is a stored copy. Only machine state has any content.
type Copy struct {
	Format inspect.Format `json:"format"`
	Bytes  Bytes          `json:"bytes"`
	// SameAs names an earlier copy of inspect.Sources that has the same content.
	SameAs inspect.Source `json:"sameAs,omitempty"`
	// Entries is the state's machineDeployments, and Rest stands for its other members.
	Entries json.RawMessage `json:"entries,omitempty"`
	Rest    string          `json:"rest,omitempty"`
	// Problem is why it is unreadable, and Limit the decoding limit that it exceeds.
	Problem string `json:"problem,omitempty"`
	Limit   string `json:"limit,omitempty"`
}

// Bytes are the sizes that a copy has in the cluster.
type Bytes struct {
	Stored     int `json:"stored,omitempty"`
	Compressed int `json:"compressed,omitempty"`
	Plain      int `json:"plain,omitempty"`
}

// Controller is the Deployment of machine-controller-manager.
type Controller struct {
	Replicas int32 `json:"replicas"`
	Held     bool  `json:"held,omitempty"`
}

// Nodes are Nodes that were proved to be the shoot's. All is true if they were listed in its cluster.
type Nodes struct {
	All   bool   `json:"all"`
	Items []Node `json:"items"`
}

// Node is a Node of a worker pool.
type Node struct {
	Name            string    `json:"name"`
	Machine         string    `json:"machine,omitempty"`
	ProviderID      string    `json:"providerID,omitempty"`
	Pool            string    `json:"pool,omitempty"`
	Zone            string    `json:"zone,omitempty"`
	NotReady        bool      `json:"notReady,omitempty"`
	JoinedAt        time.Time `json:"joinedAt,omitzero"`
	ReportedAt      time.Time `json:"reportedAt,omitzero"`
	HasStartupTaint bool      `json:"hasStartupTaint,omitempty"`
	HadMachine      bool      `json:"hadMachine,omitempty"`
	MarkedUnmanaged bool      `json:"markedUnmanaged,omitempty"`
}

// SafetyCopy is the export that the webhook has kept.
type SafetyCopy struct {
	Seed      string            `json:"seed,omitempty"`
	Stage     inspect.Stage     `json:"stage,omitempty"`
	Gardenlet inspect.Gardenlet `json:"gardenlet,omitempty"`
	Time      time.Time         `json:"time"`
	SavedAt   time.Time         `json:"savedAt,omitzero"`
	Complete  *bool             `json:"complete,omitempty"`
	State     Copy              `json:"state"`
}

// OtherSeed is source.OtherSeed.
type OtherSeed struct {
	Name          string   `json:"name"`
	Configured    bool     `json:"configured,omitempty"`
	Runs          bool     `json:"controllerRuns"`
	Unread        *Failure `json:"unread,omitempty"`
	Error         *Failure `json:"error,omitempty"`
	FailsInSource bool     `json:"failsInSource,omitempty"`
}

// Destination is what only the clusters know about a move to one seed. See inspect.Destination.
type Destination struct {
	Name             string   `json:"name"`
	SeedUnknown      string   `json:"seedUnknown,omitempty"`
	Refusal          string   `json:"refusal,omitempty"`
	BindingUnknown   string   `json:"bindingUnknown,omitempty"`
	Leftovers        []string `json:"leftovers,omitempty"`
	LeftoversUnknown string   `json:"leftoversUnknown,omitempty"`
	Hosted           int      `json:"hosted"`
	RoomUnknown      string   `json:"roomUnknown,omitempty"`
	Failures         []string `json:"failures,omitempty"`
}

// Events are the latest Events of one cluster, oldest first. No verdict reads them.
type Events struct {
	Cluster string   `json:"cluster"`
	Items   []Event  `json:"items,omitempty"`
	Unread  *Failure `json:"unread,omitempty"`
}

// Event is an Event without its message.
type Event struct {
	Time   time.Time `json:"time"`
	Type   string    `json:"type,omitempty"`
	Reason string    `json:"reason,omitempty"`
	// Object is KIND/NAME.
	Object string `json:"object"`
	Source string `json:"source,omitempty"`
	Count  int32  `json:"count,omitempty"`
}

// Parse reads a dump's JSON, which must be valid.
func Parse(data []byte) (*Dump, error) {
	// Another version may have other fields.
	if version := jsonscan.String(jsonscan.Find(data, "apiVersion")); version != APIVersion {
		return nil, fmt.Errorf("dump version %q is unknown: this release reads %s, so update the plugin", version, APIVersion)
	}
	d, err := apijson.Parse[Dump](data)
	if err != nil {
		return nil, err
	}
	if d.WrittenBy == "" || d.Time.IsZero() {
		return nil, errors.New("the dump lacks its last fields, time and writtenBy: the file is truncated")
	}
	return d, nil
}
