package validate

import (
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Advisor words the commands and next steps of a report on one shoot. They depend on how the caller has reached the
// clusters or files, which the rules do not know. Arguments and results are words for a shell.
type Advisor interface {
	// Plugin returns a command of the plugin on the clusters, and OnSameInput one on whatever the caller has read.
	Plugin(verb string, args ...string) string
	OnSameInput(verb string, args ...string) string
	// Repair applies a repair from that source, or without a choice if it is empty.
	Repair(from inspect.Source) string
	SaveExport() string
	// Operation asks gardenlet for an operation on the shoot, such as "retry".
	Operation(operation string) string
	StopController(seed string) string
	// Export returns the path of the shoot's export, and Against the flag that names it as a witness, if it is one.
	Export() string
	Against() []string
	// ToRead returns the step after which the verb can read an input that it lacks.
	ToRead(gap *inspect.Gap, verb string, args ...string) Step
	// ToSettle returns the step that shows the verb which VMs exist, where no record is complete.
	ToSettle(doubt inspect.Doubt, verb string, args ...string) Step
}

// Step is a sentence in Text, or the text that introduces a Command.
type Step = advice.Step
