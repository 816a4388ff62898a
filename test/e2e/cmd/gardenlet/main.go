// Command gardenlet runs the controllers of Gardener's gardenlet that take part in a migration, for one seed. It
// exits when its standard input closes, so that it cannot outlive the process that started it.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"

	"github.com/gardener/gardener/pkg/gardenlet/features"
	"github.com/gardener/gardener/pkg/logger"
	"k8s.io/klog/v2"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	g := &gardenlet{}
	flag.StringVar(&g.seedName, "seed", "", "name of the seed")
	flag.StringVar(&g.kubeconfig, "contexts", "", "kubeconfig with a context for the garden, and one with the seed's name")
	flag.StringVar(&g.shoots.dir, "shoots", "", "folder with a kubeconfig NAMESPACE/NAME for each shoot")
	flag.Parse()
	crlog.SetLogger(logger.MustNewZapLogger(logger.InfoLevel, logger.FormatText))
	klog.SetLogger(crlog.Log)
	features.RegisterFeatureGates()

	go func() { log.Fatal(g.run(context.Background())) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
}
