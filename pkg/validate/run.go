package validate

import (
	"cmp"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// subject is the shoot under check, with what several rules derive from it.
type subject struct {
	*inspect.Snapshot
	Options
	// decisive is the state that the machines' fate depends on, and backup an older saved one.
	decisive, backup *inspect.Copy
	// decisiveGap says why the decisive state is not known.
	decisiveGap string
	deployments []*liveDeployment
	forecast    *Forecast
}

func newSubject(snapshot *inspect.Snapshot, options Options) *subject {
	s := &subject{Snapshot: snapshot, Options: options, deployments: groupByDeployment(snapshot.Objects)}
	needs := []inspect.Input{inspect.InputObjects}
	if s.Saved() {
		s.decisive = s.Copy(s.RestoreSource())
		needs = []inspect.Input{inspect.InputShootState}
		// On a ManagedSeed, gardenlet deletes the ShootState just before it reports success.
		if s.decisive == nil && s.ShootState == nil && s.Stage() == inspect.StageRestoring && s.Worker.Restored() {
			s.decisive = s.Copy(inspect.SourceLive)
		}
	} else {
		s.decisive, s.backup = s.Copy(inspect.SourceLive), s.Copy(inspect.SourceShootState)
		if s.Stage() == inspect.StageMigrating {
			// Without the ShootState, nothing tells whether the seed is already being emptied.
			needs = append(needs, inspect.InputShootState)
		}
	}
	for _, input := range needs {
		exported := s.decisive != nil && (s.decisive.Detached || s.Saved())
		if gap := s.Gap(input); gap != nil && !exported {
			s.decisive, s.decisiveGap = nil, gap.Reason
		}
	}
	s.forecast = s.forecastSize()
	return s
}

// run is one rule being applied to a subject.
type run struct {
	*subject
	rule          *Rule
	hits          []*hit
	skipped       string
	notApplicable bool
}

func (r *run) report(h hit) {
	h.rule = r.rule
	r.hits = append(r.hits, &h)
}

func (r *run) skip(reason string) { r.skipped = cmp.Or(r.skipped, reason) }

// has reports whether all inputs are known, and marks the rule as skipped if not.
func (r *run) has(inputs ...inspect.Input) bool {
	for _, input := range inputs {
		if gap := r.Gap(input); gap != nil {
			r.skip(gap.Reason)
			return false
		}
		if input == inspect.InputShoot && r.Shoot == nil {
			r.skip("the Shoot is not known")
			return false
		}
	}
	return true
}

// applies marks the rule as not applicable unless the condition holds.
func (r *run) applies(condition bool) bool {
	r.notApplicable = !condition
	return condition
}

// eachState judges the decisive state and then, if that is fine, the backup. A migration overwrites the
// backup, so it can only cause warnings.
func (r *run) eachState(judge func(c *inspect.Copy)) {
	r.skip(r.decisiveGap)
	if r.decisive != nil {
		judge(r.decisive)
	}
	if r.backup == nil || len(r.hits) > 0 {
		return
	}
	judge(r.backup)
	for _, h := range r.hits {
		h.demoteToBackup()
	}
}

func (h *hit) demoteToBackup() {
	h.severity, h.about = Warning, ""
	h.what = "In the backup, " + lowerFirst(h.what)
	h.effect = "A migration saves anew, so this matters only if the seed is lost first."
}

func lowerFirst(text string) string { return string(text[0]|0x20) + text[1:] }

// savedState returns the state that a migration has saved, for the rules that judge nothing else.
// It is empty if the restore would read nothing.
func (r *run) savedState() (*inspect.State, bool) {
	if !r.has(inspect.InputShoot) {
		return nil, false
	}
	if r.Stage() == inspect.StageMigrating && !r.has(inspect.InputShootState) || !r.applies(r.Saved()) {
		return nil, false
	}
	if r.decisiveGap != "" {
		r.skip(r.decisiveGap)
		return nil, false
	}
	if r.decisive != nil && r.decisive.PastLimit() {
		r.skip("the saved state is " + r.decisive.Err.Error())
		return nil, false
	}
	if r.decisive == nil || !r.readable(r.decisive) {
		return &inspect.State{}, true
	}
	return r.decisive.State, true
}

// readable reports whether this gardenlet's restore would understand the copy, if it read it.
func (s *subject) readable(c *inspect.Copy) bool {
	behaviour := s.Gardenlet().Behaviour()
	if c.Source == inspect.SourceShootState && !behaviour.ReadsShootState {
		return false
	}
	return c.Format == behaviour.Reads || c.Source == inspect.SourceLive || (c.Detached && c.Format.IsMachineState())
}

// What a hit can be about, besides a deployment: the copy that the restore reads, or the binding.
const (
	aboutRestore     = "(restore)"
	aboutDestination = "(destination)"
)

func (s *subject) about(c *inspect.Copy) string {
	if c.Source == s.RestoreSource() {
		return aboutRestore
	}
	return ""
}

func (s *subject) command(verb string, args ...string) string {
	return words.Command(verb, s.Namespace, s.Name, args...)
}

// short drops the control plane namespace, with which providers begin every object's name.
func (s *subject) short(name string) string { return words.Short(name, s.ControlPlaneNamespace) }

func (s *subject) holder(source inspect.Source) string {
	if source == inspect.SourceWorker {
		return "Worker/" + s.Name
	}
	return "ShootState/" + s.Name
}

func machineRef(name string) string    { return inspect.KindMachine + "/" + name }
func deploymentRef(name string) string { return inspect.KindMachineDeployment + "/" + name }

func machineRefs(machines []*inspect.Machine) []string {
	return words.Map(machines, func(m *inspect.Machine) string { return machineRef(m.Name) })
}
