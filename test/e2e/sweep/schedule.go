// Package sweep migrates shoots on the running landscape under schedules of faults, and judges what happened.
// It stops gardenlet and the extension at their writes, so a seed number gives the same order of events each time.
package sweep

import (
	"fmt"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// Schedule is one migration, and what happens during it.
type Schedule struct {
	Seed  uint64
	Shoot Shoot
	// Guards are the webhook's paths that enforce. It is empty for a landscape without the webhook.
	Guards []string
	// RealMCM runs the real machine-controller-manager instead of its model.
	RealMCM bool
	// Migrate, if set, binds the shoot with that verb. Otherwise it is bound by hand, whatever check would say.
	Migrate *Operator
	// Unattended gives migrate --repair, and takes the operator away. Its only events are failures and restarts.
	Unattended bool
	// NodesForbidden keeps the operator from the Nodes, until a repair tells them to get that role.
	NodesForbidden bool
	// Skew is how far the time in the operator's exports is off.
	Skew time.Duration
	// TwoOperators run each repair at the same time.
	TwoOperators bool
	// NoRepairs is for the run that a schedule is compared with.
	NoRepairs bool
	// StaysAtRestore is that of the extension.
	StaysAtRestore bool
	Events         []Event
}

// The webhook's paths, by its roles.
var (
	seedGuards   = []string{webhook.PathWorker, webhook.PathController}
	gardenGuards = []string{webhook.PathBinding, webhook.PathShootState}
	allGuards    = append(seedGuards[:2:2], gardenGuards...)
)

// Shoot is the condition of the shoot when it is bound.
type Shoot string

// The shoots.
const (
	Plain        Shoot = "plain"
	Hibernated   Shoot = "hibernated"
	OldBackup    Shoot = "with an old backup"
	Creating     Shoot = "scaling up, with a Machine that has no VM"
	Joining      Shoot = "scaling up, with a VM that has no Node"
	Shrinking    Shoot = "scaling down"
	Rolling      Shoot = "rolling"
	Orphaned     Shoot = "with a VM that has no Machine"
	StaleNode    Shoot = "with the Node of a replaced machine"
	JoinedByHand Shoot = "with a Node that was joined by hand"
	// The next three are bound before gardenlet has applied the change.
	NewZone  Shoot = "given a zone"
	NewPool  Shoot = "given a pool"
	LostZone Shoot = "rid of a zone"
)

// isSettled reports whether no machine is about to be created or deleted.
func (s Shoot) isSettled() bool {
	return s == Plain || s == Hibernated || s == OldBackup || s == JoinedByHand
}

// hasEmptyPool reports whether the gate cannot tell the shoot from one that has lost machines.
func (s Shoot) hasEmptyPool() bool { return s == NewZone || s == NewPool }

// The points outside of gardenlet's steps.
const (
	beforeBinding gardenlet.Step = "Before the binding"
	afterRestore  gardenlet.Step = "After the restore"
)

// Point is an actor's write, counted from when gardenlet enters a step.
type Point struct {
	Step gardenlet.Step
	// Visit is 2 for the step's first retry.
	Visit int
	Actor landscape.Actor
	Write int
}

func (p Point) String() string {
	if p.Actor == "" {
		return string(p.Step)
	}
	return fmt.Sprintf("Write %d of %s from visit %d of %q", p.Write, p.Actor, p.Visit, p.Step)
}

// Kind is what an Event does.
type Kind string

// The kinds.
const (
	Fail    Kind = "the write fails"
	Restart Kind = "the writer restarts"
	Flap    Kind = "ReadyForMigration flaps"

	ScaleUp   Kind = "the autoscaler adds a machine"
	ScaleDown Kind = "the autoscaler removes a machine"

	DuplicateInWorker     Kind = "a duplicate appears in the Worker"
	DuplicateInShootState Kind = "a duplicate appears in the ShootState"
	ReplaceSaved          Kind = "the saved state is replaced"
	ForgeSaved            Kind = "a script replaces the saved state and renews its timestamp"
	// FixByHand leaves a running attempt with an old ShootState.
	FixByHand Kind = "the ShootState is fixed by hand"
	Rebind    Kind = "the shoot is bound back to its source"

	SeedRoleDown   Kind = "the seed role is down"
	GardenRoleDown Kind = "the garden role is down"

	Check  Kind = "check runs"
	Repair Kind = "repair runs"
)

// Content is what a duplicate or a replaced state holds.
type Content string

// The contents.
const (
	Empty   Content = "no machines"
	Foreign Content = "foreign state"
	// Older is the state from before the last scale-up.
	Older      Content = "older compressed state"
	OlderPlain Content = "older plain state"
)

// Event happens while both actors are stopped, just before the write of its Point.
type Event struct {
	At   Point
	Kind Kind
	// Written lets the write of Fail or Restart take effect, so that only its response is lost.
	Written bool
	// Lasts makes a Fail in DeleteMachines hit the rest of that step too.
	Lasts   bool
	Content Content
	// Writes is for how many of the actors' writes a role is down.
	Writes   int
	Operator Operator
	// WithOldExport gives check or repair the export from before the last scale-up.
	WithOldExport bool
	// WithForeignNodes points repair to the shoot of the same name in another landscape. The operator then runs it without.
	WithForeignNodes bool
}

// Operator says how a run of the plugin overlaps with the actors. They are stopped when it begins.
type Operator struct {
	// Resume is the plugin's request before which the actors go on. It waits there until they have made Lead writes.
	Resume, Lead int
	// Kill, unless 0, is the request before which the plugin is killed. It runs again after Lead writes of the actors.
	Kill int
	// KillCountsWrites makes Kill count only the plugin's writes.
	KillCountsWrites bool
}

func (o Operator) String() string {
	text := fmt.Sprintf("the actors go on at request %d, with a lead of %d writes", o.Resume, o.Lead)
	switch {
	case o.Kill == 0:
		return text
	case o.KillCountsWrites:
		return fmt.Sprintf("%s; killed at write %d", text, o.Kill)
	default:
		return fmt.Sprintf("%s; killed at request %d", text, o.Kill)
	}
}

func (e Event) String() string {
	switch text := string(e.Kind); {
	case e.Lasts:
		e.Lasts = false
		return e.String() + ", and so does the rest of the step"
	case e.Written:
		return text + ", after it has taken effect"
	case e.Content != "":
		return fmt.Sprintf("%s (%s)", text, e.Content)
	case e.Writes > 0:
		return fmt.Sprintf("%s for %d writes", text, e.Writes)
	case e.WithOldExport:
		return fmt.Sprintf("%s with an old export (%s)", text, e.Operator)
	case e.WithForeignNodes:
		return fmt.Sprintf("%s with the Nodes of another landscape (%s)", text, e.Operator)
	case e.Operator != Operator{}:
		return fmt.Sprintf("%s (%s)", text, e.Operator)
	default:
		return text
	}
}

func (s *Schedule) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Seed %d: a shoot that is %s; guards: %v; real machine-controller-manager: %t\n", s.Seed, s.Shoot, s.Guards, s.RealMCM)
	if s.NodesForbidden || s.Skew != 0 {
		fmt.Fprintf(&text, "  Nodes forbidden: %t; the clock is off by %s\n", s.NodesForbidden, s.Skew)
	}
	if s.TwoOperators || s.StaysAtRestore {
		fmt.Fprintf(&text, "  two operators: %t; the Worker stays at Restore: %t\n", s.TwoOperators, s.StaysAtRestore)
	}
	if s.Migrate != nil {
		fmt.Fprintf(&text, "  migrate binds it (%s); with --repair and no operator: %t\n", s.Migrate, s.Unattended)
	}
	for _, e := range s.Events {
		fmt.Fprintf(&text, "  %s: %s\n", e.At, e)
	}
	return text.String()
}
