// Command webhook keeps duplicated and incomplete machine state out of Gardener's control plane migrations.
package main

import (
	"os"

	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/machinestate/machinestate/internal/webhook"
)

func main() { os.Exit(webhook.Main(os.Args[1:], os.Stderr)) }
