package validate

import "slices"

// Severity says how serious a finding is.
type Severity string

// The severities.
const (
	// Error means that machines would be lost or the migration would be stuck.
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Error}, s) }

// AtLeast reports whether s is at least as severe as other.
func (s Severity) AtLeast(other Severity) bool { return s.rank() >= other.rank() }

// Scope says when a rule applies.
type Scope string

// The scopes.
const (
	// ScopeState rules read the live objects until the migration has saved the state, and then the copy that
	// the restore will read.
	ScopeState Scope = "state"
	// ScopeStart rules apply while the shoot is idle or pending.
	ScopeStart Scope = "start"
	// ScopeMigration rules apply while a migration is in progress.
	ScopeMigration Scope = "migration"
	// ScopeAny rules apply at any stage.
	ScopeAny Scope = "any"
	// ScopeDestination rules apply at any stage, when a destination is given.
	ScopeDestination Scope = "destination"
)

// Rule is one check, with the text that explains it.
type Rule struct {
	Name  string `json:"name"`
	Scope Scope  `json:"scope"`
	// Severity describes the severities of the rule's findings.
	Severity    string `json:"severity"`
	Summary     string `json:"summary"`
	Cause       string `json:"cause"`
	Consequence string `json:"consequence"`
	Remedy      string `json:"remedy"`

	check func(*run)
	// foldsInto names the rules that can be the cause of this rule's finding about the same deployment or copy.
	foldsInto []string
}

// The names of the rules.
const (
	DuplicateState         = "duplicate-state"
	UnreadableState        = "unreadable-state"
	LegacyStateOnly        = "legacy-state-only"
	EmptyState             = "empty-state"
	IncompleteState        = "incomplete-state"
	UnrestorableDeployment = "unrestorable-deployment"
	ConflictingIdentity    = "conflicting-identity"
	StateSize              = "state-size"
	RepeatedMachine        = "repeated-machine"
	UnownedMachine         = "unowned-machine"
	SurplusMachines        = "surplus-machines"
	StaleState             = "stale-state"
	MachineNotSaved        = "machine-not-saved"
	RolloutInProgress      = "rollout-in-progress"
	RolloutStuck           = "rollout-stuck"
	StaleMachineClass      = "stale-machine-class"
	TerminatingMachine     = "terminating-machine"
	UnhealthyMachine       = "unhealthy-machine"
	FrozenDeployment       = "frozen-deployment"
	ShootNotSettled        = "shoot-not-settled"
	NotMigratable          = "not-migratable"
	DestinationRefused     = "destination-refused"
	DestinationNotReady    = "destination-not-ready"
	KnownDefect            = "known-defect"
	MissingMachines        = "missing-machines"
	AnnotatedTemplate      = "annotated-template"
	PendingPoolChange      = "pending-pool-change"
	StuckMachine           = "stuck-machine"
	HibernatedMachines     = "hibernated-machines"
	ControllerStopped      = "controller-stopped"
	ControllerRunning      = "controller-running"
	MigrationFailed        = "migration-failed"
	SeedNotReady           = "seed-not-ready"
	UnfinishedRepair       = "unfinished-repair"
	OutdatedAttempt        = "outdated-attempt"
	ReplicasAboveMaximum   = "replicas-above-maximum"
	LiveMigration          = "live-migration"
	MachineAtRisk          = "machine-at-risk"
	UntestedGardenlet      = "untested-gardenlet"
	EmptyPool              = "empty-pool"
	UnhealthyShoot         = "unhealthy-shoot"
)

var registry = []Rule{
	duplicateState, unreadableState, legacyStateOnly, emptyState, incompleteState, missingMachines, unrestorableDeployment,
	conflictingIdentity, annotatedTemplate, pendingPoolChange, stuckMachine, stateSize, repeatedMachine, unownedMachine,
	surplusMachines, replicasAboveMaximum, hibernatedMachines, staleState, emptyPool,
	machineNotSaved, rolloutInProgress, rolloutStuck, staleMachineClass, terminatingMachine, unhealthyMachine, machineAtRisk,
	frozenDeployment, controllerStopped, shootNotSettled, unhealthyShoot, controllerRunning, migrationFailed, seedNotReady,
	unfinishedRepair, outdatedAttempt,
	liveMigration, notMigratable, destinationRefused, destinationNotReady, knownDefect, untestedGardenlet,
}

// Rules returns every rule.
func Rules() []Rule { return slices.Clone(registry) }

// Lookup returns the rule with that name.
func Lookup(name string) (Rule, bool) {
	if i := slices.IndexFunc(registry, func(r Rule) bool { return r.Name == name }); i >= 0 {
		return registry[i], true
	}
	return Rule{}, false
}
