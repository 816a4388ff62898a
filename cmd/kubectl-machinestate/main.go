// Command kubectl-machinestate shows, checks and repairs the machine state of Gardener shoots.
package main

import (
	"os"

	"github.com/machinestate/machinestate/internal/cli"
)

func main() { os.Exit(cli.Main()) }
