package validate

import (
	"cmp"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// subject is the shoot under check, with what several rules derive from it.
type subject struct {
	*inspect.Snapshot
	Options
	forecast *inspect.Forecast
	// backup is the stored copy that a migration will overwrite.
	backup      *inspect.Copy
	deployments []*liveDeployment
	size        *Forecast
}

func newSubject(snapshot *inspect.Snapshot, options Options) *subject {
	s := &subject{Snapshot: snapshot, Options: options, forecast: snapshot.Forecast(), deployments: groupByDeployment(snapshot.Objects)}
	if !s.forecast.Saved {
		s.backup = s.Copy(inspect.SourceShootState)
	}
	s.size = s.forecastSize()
	return s
}

// machinesWith returns the machines that the forecast gives that fate, for one of these causes.
func (s *subject) machinesWith(fate inspect.Fate, causes ...inspect.Cause) []*inspect.MachineForecast {
	return slices.DeleteFunc(s.forecast.With(fate), func(m *inspect.MachineForecast) bool { return !slices.Contains(causes, m.Cause) })
}

// controllerStopped reports whether machine-controller-manager is known not to run.
func (s *subject) controllerStopped() bool {
	return s.Gap(inspect.InputController) == nil && !s.forecast.ControllerRuns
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

// hasCopy reports whether the copy that decides was seen, or is known not to exist, and marks the rule as skipped if not.
func (r *run) hasCopy() bool {
	if r.forecast.Copy == nil && r.forecast.Unseen != "" {
		r.skip(r.forecast.Unseen)
		return false
	}
	return true
}

// eachState judges the copy that decides and then, if that is fine, the backup. A migration overwrites the
// backup, so it can only cause warnings.
func (r *run) eachState(judge func(c *inspect.Copy)) {
	if r.hasCopy() && r.forecast.Copy != nil {
		judge(r.forecast.Copy)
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

// afterSave reports whether there is a saved state to judge, for the rules that judge nothing else.
func (r *run) afterSave() bool {
	if r.Stage() == inspect.StageMigrating && !r.has(inspect.InputShootState) {
		return false
	}
	if !r.applies(r.forecast.Saved) || !r.hasCopy() {
		return false
	}
	if c := r.forecast.Copy; c != nil && c.PastLimit() {
		r.skip(r.forecast.Unseen)
		return false
	}
	return true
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

// forecastRefs names a Node whose Machine is not known by the Node.
func forecastRefs(machines []*inspect.MachineForecast) []string {
	return words.Map(machines, func(m *inspect.MachineForecast) string {
		if m.Name == "" {
			return "Node/" + m.Node
		}
		return machineRef(m.Name)
	})
}
