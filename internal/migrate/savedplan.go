package migrate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// SavedPlanKind is the kind of a SavedPlan. Its version is that of an export.
const SavedPlanKind = "MigrationPlan"

// SavedPlan is a plan that someone can approve. A run with it binds these shoots and no others.
type SavedPlan struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Time       time.Time `json:"time"`
	// Dir is the folder, unless a flag names another. It is relative to the plan's file, so that a run resumes from anywhere.
	Dir   string `json:"dir"`
	Flags Flags  `json:"flags"`
	// Shoots are in the order in which they move.
	Shoots []PlannedShoot `json:"shoots"`
}

// Flags are the flags that decide whether and when a shoot is bound, as the user has written them.
type Flags struct {
	MaxParallel  int             `json:"maxParallel"`
	ShootTimeout metav1.Duration `json:"shootTimeout"`
	BindUntil    string          `json:"bindUntil,omitempty"`
	Margin       metav1.Duration `json:"margin"`
	Repair       bool            `json:"repair"`
	Ignore       []string        `json:"ignore,omitempty"`
	Suppress     []string        `json:"suppress,omitempty"`
	FailOn       string          `json:"failOn"`
	Strict       bool            `json:"strict"`
	Nodes        bool            `json:"nodes"`
	SkipSecrets  bool            `json:"skipSecrets"`
}

// PlannedShoot is a shoot of a SavedPlan.
type PlannedShoot struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	From      string    `json:"from"`
	To        string    `json:"to"`

	// The rest is for the reader. The shoot is checked again at its turn.
	State    State    `json:"state,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Machines int      `json:"machines"`
	Guard    Guard    `json:"guard,omitempty"`
}

func (p *PlannedShoot) key() source.Key { return source.Key{Namespace: p.Namespace, Name: p.Name} }

// Digest identifies the plan's content, however its file is formatted.
func (p *SavedPlan) Digest() string {
	data, _ := json.Marshal(p)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// ReadSavedPlan reads a plan. An unknown field is an error, since it may be a limit with a typing mistake.
func ReadSavedPlan(path string) (*SavedPlan, error) {
	plan, err := readSavedPlan(path)
	if err != nil {
		return nil, fmt.Errorf("the plan %s cannot be used: %w", path, err)
	}
	return plan, nil
}

var errNotAPlan = fmt.Errorf("it is not one %s of version %s, as --save-plan writes it", SavedPlanKind, inspect.ExportAPIVersion)

func readSavedPlan(path string) (*SavedPlan, error) {
	document, err := readPlanDocument(path)
	if err != nil {
		return nil, err
	}
	plan := &SavedPlan{Flags: Flags{Margin: metav1.Duration{Duration: DefaultMargin}}}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(plan); err != nil {
		return nil, err
	}
	return plan, plan.validate()
}

func readPlanDocument(path string) ([]byte, error) {
	in, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = in.Close() }()
	documents, err := file.ReadDocuments(in)
	if err != nil {
		return nil, err
	}
	field := func(name string) string { return jsonscan.String(jsonscan.Find(documents[0], name)) }
	if len(documents) != 1 || field("apiVersion") != inspect.ExportAPIVersion || field("kind") != SavedPlanKind {
		return nil, errNotAPlan
	}
	return documents[0], nil
}

func (p *SavedPlan) validate() error {
	if len(p.Shoots) == 0 {
		return errors.New("it has no shoot")
	}
	isListed := map[source.Key]bool{}
	for i, shoot := range p.Shoots {
		for _, name := range []string{shoot.Namespace, shoot.Name, shoot.From, shoot.To} {
			if len(validation.IsDNS1123Subdomain(name)) > 0 {
				return fmt.Errorf("its shoot %d needs a valid namespace, name, from and to", i+1)
			}
		}
		switch key := shoot.key(); {
		case shoot.UID == "":
			return fmt.Errorf("%s has no uid", key)
		case shoot.From == shoot.To:
			return fmt.Errorf("%s has %s as both from and to", key, shoot.To)
		case shoot.State != "" && !slices.Contains(States, shoot.State):
			return fmt.Errorf("%s has the unknown state %q: to leave a shoot out, delete it", key, shoot.State)
		case isListed[key]:
			return fmt.Errorf("it has %s twice", key)
		default:
			isListed[key] = true
		}
	}
	return nil
}

// Save writes the plan as encode has it. It replaces only an empty file, or an earlier plan.
func (p *SavedPlan) Save(ctx context.Context, path string, encode func(*SavedPlan) ([]byte, error)) error {
	if err := p.validate(); err != nil {
		return fmt.Errorf("the plan is not saved, because %w", err)
	}
	data, err := encode(p)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	isEmpty := err == nil && info.Size() == 0
	_, err = readPlanDocument(path)
	if err = store.WriteFile(ctx, path, data, isEmpty || err == nil); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the plan is not saved, because %s exists and is no plan", path)
	}
	return err
}

// planned returns the shoot's entry in the saved plan, or nil.
func (r *run) planned(key source.Key) *PlannedShoot {
	if r.Plan == nil {
		return nil
	}
	for i := range r.Plan.Shoots {
		if shoot := &r.Plan.Shoots[i]; shoot.key() == key {
			return shoot
		}
	}
	return nil
}

// seedsFor returns the seeds to which the shoot may be bound.
func (r *run) seedsFor(key source.Key) []string {
	if planned := r.planned(key); planned != nil {
		return []string{planned.To}
	}
	return r.To
}

// plannedShoots leaves out those that no later check would let this command move.
func (r *run) plannedShoots() (shoots []PlannedShoot) {
	for _, m := range r.filter(func(m *move) bool { return m.bestSeed != "" }) {
		shoots = append(shoots, PlannedShoot{
			Namespace: m.Namespace, Name: m.Name, UID: m.UID, From: m.From, To: m.bestSeed,
			State: m.State, Detail: m.Detail, Warnings: m.Warnings, Machines: m.Machines, Guard: m.Guard,
		})
	}
	return shoots
}
