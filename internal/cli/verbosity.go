package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/cli/flags"
)

var number = regexp.MustCompile(`^\d+$`)

// withVerbosityLevel gives a -v without a number the level that logs requests. As the only argument, -v asks for the version.
func withVerbosityLevel(args []string) []string {
	if len(args) < 2 {
		return args
	}
	args = slices.Clone(args)
	isCompletion := strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)
	for i, arg := range args {
		// The word after it, or -v itself, may be the one to complete.
		if isCompletion && i >= len(args)-2 {
			break
		}
		if (arg == "-v" || arg == "--v") && (i == len(args)-1 || !number.MatchString(args[i+1])) {
			args[i] = fmt.Sprintf("-v=%d", flags.RequestLevel)
		}
	}
	return args
}
