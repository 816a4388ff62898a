package validate

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// subject is the shoot being checked, with the derived data that several rules need.
type subject struct {
	*inspect.Snapshot
	Options
	forecast *inspect.Forecast
	// backup is the stored copy that a migration will overwrite.
	backup      *inspect.Copy
	deployments []*inspect.LiveDeployment
	// size compresses the state, which only one rule needs.
	size func() *SizeEstimate
}

func newSubject(snapshot *inspect.Snapshot, forecast *inspect.Forecast, options Options) *subject {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	if options.Advisor == nil {
		options.Advisor = advice.Default(snapshot)
	}
	s := &subject{Snapshot: snapshot, Options: options, forecast: forecast, deployments: snapshot.Objects.ByDeployment()}
	if !s.forecast.Saved {
		s.backup = s.Copy(inspect.SourceShootState)
	}
	s.size = sync.OnceValue(s.estimateSize)
	return s
}

// machinesWith returns the machines that have this fate in the forecast, for one of these causes.
func (s *subject) machinesWith(fate inspect.Fate, causes ...inspect.Cause) []*inspect.MachineForecast {
	return slices.DeleteFunc(s.forecast.With(fate), func(m *inspect.MachineForecast) bool { return !slices.Contains(causes, m.Cause) })
}

// run is one rule being applied to a subject.
type run struct {
	*subject
	rule *Rule
	// earlier has the hits of the rules before this one.
	hits, earlier []*hit
	skipped       string
	notApplicable bool
}

func (r *run) report(h hit) {
	h.rule = r.rule
	r.hits = append(r.hits, &h)
}

// reportEach reports the hit once for each detail.
func (r *run) reportEach(h hit, details ...string) {
	for _, detail := range details {
		h.detail = detail
		r.report(h)
	}
}

// skip marks the rule as skipped, unless the reason is empty. The first reason is kept.
func (r *run) skip(reason string) { r.skipped = cmp.Or(r.skipped, reason) }

// has reports whether all inputs are known, and marks the rule as skipped if not.
func (r *run) has(inputs ...inspect.Input) bool {
	for _, input := range inputs {
		if gap := r.Gap(input); gap != nil {
			r.skip(gap.Reason)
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

// hasCopy reports whether the copy to be restored was read or is known not to exist. Otherwise it marks the rule as skipped.
func (r *run) hasCopy() bool {
	if r.forecast.Copy == nil && r.forecast.Unseen != nil {
		r.skip(r.forecast.Unseen.Reason)
		return false
	}
	return true
}

// eachState checks the copy to be restored and then, if that has no findings, the backup. A migration
// overwrites the backup, so findings in the backup are only warnings.
func (r *run) eachState(check func(c *inspect.Copy)) {
	if r.hasCopy() && r.forecast.Copy != nil {
		check(r.forecast.Copy)
	}
	if r.backup == nil || len(r.hits) > 0 {
		return
	}
	check(r.backup)
	for _, h := range r.hits {
		h.downgradeForBackup()
	}
}

const backupEffect = "A migration saves the state again, so this matters only if the seed is lost before that."

// downgradeForBackup turns a hit about the backup into a warning.
func (h *hit) downgradeForBackup() {
	h.severity = Warning
	h.about = ""
	h.problem = "In the backup, " + lowerFirst(h.problem)
	h.effect = backupEffect
}

func lowerFirst(text string) string { return strings.ToLower(text[:1]) + text[1:] }

// hasSavedState reports whether there is a readable saved state, for the rules that check only that.
func (r *run) hasSavedState() bool {
	if r.Stage().EmptiesSource() && !r.has(inspect.InputShootState) {
		return false
	}
	if !r.applies(r.forecast.Saved) || !r.hasCopy() {
		return false
	}
	if c := r.forecast.Copy; c != nil && c.PastLimit() {
		r.skip(r.forecast.Unseen.Reason)
		return false
	}
	return true
}

// Values of hit.about other than a deployment's name: the copy that the restore reads, the binding, or the controller.
const (
	aboutRestore     = "(restore)"
	aboutDestination = "(destination)"
	aboutController  = "(controller)"
)

func (s *subject) about(c *inspect.Copy) string {
	if c.Source == s.RestoreSource() {
		return aboutRestore
	}
	return ""
}

// restoreRemedy returns the remedy for a saved state that lacks machines, which names the best record of them.
func (s *subject) restoreRemedy() (remedy, repair string) {
	best := s.BestRecord(s.forecast)
	return "Restore the state from " + best.String(), s.Advisor.Repair(best.Source)
}

// rescueCommand returns the repair for machines that machine-controller-manager has run without.
func (s *subject) rescueCommand(missing []*inspect.MachineForecast) string {
	return s.Advisor.Repair(s.RescueSource(missing))
}

// shortName removes the control plane namespace, which providers put in front of every object's name.
func (s *subject) shortName(name string) string { return words.Short(name, s.ControlPlaneNamespace) }

func (s *subject) holderRef(source inspect.Source) string {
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

// forecastRefs names the Machines, or the Node if the Machine's name is not known.
func forecastRefs(machines []*inspect.MachineForecast) []string {
	return words.Map(machines, func(m *inspect.MachineForecast) string {
		if m.Name == "" {
			return "Node/" + m.Node
		}
		return machineRef(m.Name)
	})
}
