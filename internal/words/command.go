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
