package words

import "strings"

// Command returns the plugin's command line for a verb and a shoot. The namespace may be empty.
func Command(verb, namespace, shoot string, args ...string) string {
	line := []string{"kubectl machinestate", verb, ShellQuote(shoot)}
	if namespace != "" {
		line = append(line, "-n", ShellQuote(namespace))
	}
	return strings.Join(append(line, args...), " ")
}

// Operation returns the command line that asks gardenlet for an operation on a shoot, such as "retry".
func Operation(namespace, shoot, operation string) string {
	return "kubectl annotate shoot " + ShellQuote(shoot) + " -n " + ShellQuote(namespace) + " gardener.cloud/operation=" + operation
}

// StopController returns the command line that stops machine-controller-manager, in a seed.
func StopController(controlPlaneNamespace string) string {
	return "kubectl scale deployment machine-controller-manager -n " + ShellQuote(controlPlaneNamespace) + " --replicas=0"
}
