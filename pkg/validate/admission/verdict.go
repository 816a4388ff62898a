package admission

import (
	"errors"
	"fmt"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Options are the same for every verdict.
type Options struct {
	Now time.Time
	// Strict denies a duplicate that only a later gardenlet would read.
	Strict bool
	// Decode replaces inspect.Decode, for a caller that limits the work. It only needs to decode identities.
	Decode func(inspect.Source, []byte) *inspect.Copy
}

func (o Options) decode(source inspect.Source, raw []byte) (*inspect.Copy, error) {
	decode := o.Decode
	if decode == nil {
		decode = inspect.Decode
	}
	c := decode(source, raw)
	if c.PastLimit() {
		return nil, fmt.Errorf("%s is %w", source, c.Err)
	}
	return c, nil
}

// Verdict is the answer to a request. The zero value allows it with no warning.
type Verdict struct {
	Denied bool
	// Rule and Message are set for a denial and for a warning.
	Rule    string
	Message string
	// Shoot is set with them, and has the garden's names. Its namespace is empty in a seed that has no Cluster for the shoot.
	Shoot types.NamespacedName
	// Change summarizes what the request would change. Its length is limited, and it quotes only machine names.
	Change string
	// Override is set if an override turned a denial into a warning.
	Override *Override
}

// violation is a broken rule, before overrides are applied.
type violation struct {
	severity validate.Severity
	rule     string
	// problem says what is wrong and what would be lost.
	problem string
	remedy  string
	change  string
	// retried says that the denial fails a step of a migration, which gardenlet tries again.
	retried bool
	// controllerStopped says that machine-controller-manager is known to be stopped.
	controllerStopped bool
	// overrideTarget is the object to annotate with an override.
	overrideTarget target
}

// target is an object with the cluster that it is in. A webhook does not know the user's contexts.
type target struct{ cluster, resource, namespace, name string }

func gardenTarget(resource, namespace, name string) target {
	return target{"the garden", resource, namespace, name}
}

func workerTarget(w *inspect.Worker) target {
	return target{"the seed", "workers.extensions.gardener.cloud", w.Namespace, w.Name}
}

// decide turns a violation into a verdict. holders are the objects that may carry an override.
func (o Options) decide(s *inspect.Snapshot, v *violation, holders ...inspect.Meta) Verdict {
	verdict := Verdict{
		Rule: v.rule, Message: fmt.Sprintf("[%s] %s %s", v.rule, v.problem, v.remedy),
		Shoot: types.NamespacedName{Namespace: s.Namespace, Name: s.Name}, Change: v.change,
	}
	if v.severity != validate.Error {
		return verdict
	}

	var rejected string
	for _, holder := range holders {
		if holder.Override == "" {
			continue
		}
		override, err := parseOverride(holder, v.rule, o.Now)
		if err == nil {
			verdict.Override = override
			verdict.Message = fmt.Sprintf("[%s] Allowed by an override until %s: %s",
				v.rule, override.Expires.Format(time.RFC3339), v.problem)
			return verdict
		}
		rejected = fmt.Sprintf("An override is set, but %v. ", err)
	}

	verdict.Denied = true
	var state []string
	if v.controllerStopped {
		state = append(state, "machine-controller-manager is already stopped.")
	}
	if v.retried {
		state = append(state, "gardenlet retries for 12 hours; after that, annotate the Shoot with gardener.cloud/operation=retry.")
	}
	if len(state) > 0 {
		verdict.Message += "\n" + strings.Join(state, " ")
	}
	example := Override{Rule: v.rule, Reason: reasonPlaceholder, Expires: o.Now.Add(2 * time.Hour).UTC().Truncate(time.Hour)}
	t := v.overrideTarget
	verdict.Message += fmt.Sprintf("\n%sTo accept the loss instead, replace %s with your reason and run in %s: "+
		"kubectl annotate --overwrite %s %s -n %s %s",
		rejected, reasonPlaceholder, t.cluster, t.resource, words.ShellQuote(t.name), words.ShellQuote(t.namespace),
		words.ShellQuote(inspect.AnnotationOverride+"="+example.String()))
	return verdict
}

// checkStageIsKnown fails for a Shoot with an operation of a later Gardener, during which the request may cost VMs.
func checkStageIsKnown(s *inspect.Snapshot) error {
	if s.Shoot == nil || s.Stage().IsKnown() {
		return nil
	}
	return errors.New(s.WhyStageIsUnknown())
}

// betweenSeeds reports whether the garden's objects show that machine-controller-manager is stopped: gardenlet
// deletes it before it saves the state, and only the restore starts it again.
func betweenSeeds(s *inspect.Snapshot) bool {
	return s.Stage().AwaitsRestore() || (s.Stage().EmptiesSource() && s.Saved())
}

func shootMeta(shoot *gardencorev1beta1.Shoot) inspect.Meta {
	if shoot == nil {
		return inspect.Meta{}
	}
	return inspect.Meta{Override: shoot.Annotations[inspect.AnnotationOverride]}
}

const namesShown = 10

// describeChange lists the machines that are removed and added.
func describeChange(before, after *inspect.State) string {
	names := func(machines []*inspect.Machine) string {
		return words.List(words.Map(machines, func(m *inspect.Machine) string { return words.Clip(m.Name, 253) }), namesShown)
	}
	change := fmt.Sprintf("%d -> %s", len(before.Machines), words.Count(len(after.Machines), "machine"))
	if removed := after.Lacks(before); len(removed) > 0 {
		change += "; removed: " + names(removed)
	}
	if added := before.Lacks(after); len(added) > 0 {
		change += "; added: " + names(added)
	}
	return change
}
