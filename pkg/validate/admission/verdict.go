package admission

import (
	"fmt"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Options are the same for every verdict.
type Options struct {
	Now time.Time
	// Strict denies a duplicate that only a later gardenlet would read.
	Strict bool
	// Decode replaces inspect.Decode, for a caller that bounds the work. Identities are enough.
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

// Verdict is the answer to a request. The zero value allows it without a word.
type Verdict struct {
	Denied bool
	// Rule and Message are set for a denial and for a warning.
	Rule    string
	Message string
	// Change says, within a bounded length, what the request would change. It holds only machine names.
	Change string
	// Override is what has lifted a denial, which is then a warning.
	Override *Override
}

// objection is a verdict before overrides.
type objection struct {
	severity validate.Severity
	rule     string
	// problem says what is wrong and what would be lost, and resolve how to go on.
	problem, resolve string
	change           string
	// stopped says that the migration is past the point where machine-controller-manager is stopped.
	stopped bool
	// target is the kubectl arguments for the object that takes an override.
	target string
}

// decide turns an objection into a verdict. holders are the objects that may carry an override.
func (o Options) decide(objection objection, holders ...inspect.Meta) Verdict {
	verdict := Verdict{Rule: objection.rule, Change: objection.change}
	verdict.Message = fmt.Sprintf("[%s] %s %s", objection.rule, objection.problem, objection.resolve)
	if objection.severity != validate.Error {
		return verdict
	}

	var rejected string
	for _, holder := range holders {
		if holder.Override == "" {
			continue
		}
		override, err := parseOverride(holder, objection.rule, o.Now)
		if err == nil {
			verdict.Override = override
			verdict.Message = fmt.Sprintf("[%s] Allowed by an override until %s: %s", objection.rule, override.Expires.Format(time.RFC3339), objection.problem)
			return verdict
		}
		rejected = fmt.Sprintf(" An override is set, but %v.", err)
	}

	verdict.Denied = true
	if objection.stopped {
		verdict.Message += "\nmachine-controller-manager is already stopped. gardenlet retries for 12 hours; after that, " +
			"annotate the Shoot with gardener.cloud/operation=retry."
	}
	example := Override{Rule: objection.rule, Reason: "WHY", Expires: o.Now.Add(time.Hour).UTC().Truncate(time.Hour).Add(time.Hour)}
	verdict.Message += fmt.Sprintf("\n%sTo accept the loss instead: kubectl annotate --overwrite %s %s", strings.TrimPrefix(rejected+" ", " "), objection.target,
		words.ShellQuote(inspect.AnnotationOverride+"="+example.String()))
	return verdict
}

func target(resource, namespace, name string) string {
	return resource + " " + words.ShellQuote(name) + " -n " + words.ShellQuote(namespace)
}

func shootMeta(shoot *gardencorev1beta1.Shoot) inspect.Meta {
	if shoot == nil {
		return inspect.Meta{}
	}
	return inspect.Meta{Override: shoot.Annotations[inspect.AnnotationOverride]}
}

const namesShown = 10

// describeChange lists the machines that after lacks, and those that it adds.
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
