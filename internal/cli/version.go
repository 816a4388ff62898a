package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/kube"
)

func newVersionCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			c.out.Line(fmt.Sprintf("kubectl-machinestate %s %s/%s", kube.AgentVersion(), runtime.GOOS, runtime.GOARCH))
		},
	}
}
