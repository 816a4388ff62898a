package advice

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// Step is a sentence, or the text that introduces a command.
type Step struct{ Text, Command string }

func (s Step) String() string {
	if s.Command == "" {
		return s.Text
	}
	return s.Text + ": " + s.Command
}

// ToRead returns the step after which the verb can read an input that it lacks. args are the verb's own.
func (a Advisor) ToRead(gap *inspect.Gap, verb string, args ...string) Step {
	s, in := a.shoot, a.in
	again := a.Plugin(verb, args...)
	var limit *inspect.LimitError
	var noAccess interface{ MissingFlag() string }
	switch {
	case errors.As(gap.Err, &limit):
		return Step{Text: "Find out what wrote a state of this size."}
	case gap.Input == inspect.InputShoot && s.Shoot != nil && !gap.Failed:
		return Step{Text: "Update the plugin."}
	case errors.As(gap.Err, &noAccess):
		return Step{"Add " + noAccess.MissingFlag() + " to this command", again}
	case a.isFromKubectl() && gap.Err != nil, gap.Input == inspect.InputFiles:
		return Step{"Fix the files, or read the clusters", again}
	case a.isFromKubectl():
		return a.useDump("the "+gap.Input.Noun(), again)
	case in.ContextIsSeed && !gap.Failed:
		return Step{"Read the garden too", a.InGarden(verb, args...)}
	case apierrors.IsForbidden(gap.Err):
		return Step{"Get that permission, which the example roles grant, and run", again}
	default:
		return Step{"When that can be read, run", again}
	}
}

// ToSettle returns the step that shows the verb which VMs exist, where no record is complete. args are the verb's own.
func (a Advisor) ToSettle(doubt inspect.Doubt, verb string, args ...string) Step {
	s, in := a.shoot, a.in
	again := a.Plugin(verb, args...)
	gap := s.Gap(inspect.InputNodes)
	switch {
	case a.isFromKubectl() && doubt == inspect.DoubtNoAuthor:
		return a.useDump("the authors", again)
	case a.isFromKubectl() && !s.Hibernated() && s.Stage().AwaitsRestore():
		return Step{"Read the clusters", again}
	case a.isFromKubectl() && !s.Hibernated():
		return a.useDump("all Nodes", again)
	case gap == nil:
		return Step{"The shoot has no API server that could tell. Unless the provider shows that the VMs exist, give them up",
			a.Plugin("repair", "--discard-missing", "--apply")}
	case in.ContextIsSeed && len(in.ShootFlags) == 0:
		return Step{"Read the shoot's Nodes through the garden", a.InGarden(verb, args...)}
	case apierrors.IsForbidden(gap.Err):
		return Step{"Get the example role machinestate-node-reader, or add --shoot-kubeconfig FILE, and run", again}
	case s.Saved() && s.Controller == nil:
		return Step{"Wait for the restore to start the shoot's API server, and complete the saved state from its Nodes",
			a.Repair(inspect.SourceNodes)}
	default:
		return Step{"When the shoot's API server answers, or with --shoot-kubeconfig FILE for another way to it, run", again}
	}
}

// AskProvider is the step that is left when a VM may have gone together with its Node and its record.
func AskProvider() Step {
	return Step{Text: "Look for this shoot's VMs in the provider's log of deletions. Nothing in the clusters records them."}
}

// useDump is the step for files that lack something.
func (a Advisor) useDump(what, again string) Step {
	return Step{"Use the output of 'kubectl machinestate dump', which has " + what + ", or read the clusters", again}
}

// isFromKubectl reports whether the shoot's objects are from files that kubectl has printed. What a dump lacks, the
// clusters did not give, so it gets their advice.
func (a Advisor) isFromKubectl() bool { return a.in.FromFiles && a.shoot.Redaction == nil }
