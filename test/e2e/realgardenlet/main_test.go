// Package realgardenlet tests migrations that Gardener's own gardenlet runs, under the webhook as the chart registers it.
package realgardenlet

import (
	"context"
	"errors"
	"os"
	"testing"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// The chart's value namespaceSelector leaves out these two shoots. The second has a gate of its own, in the destination.
const (
	unguardedShoot = "unguarded"
	gatedShoot     = "gated"
	gatedProject   = "gated"
)

var land, runTests = landscape.OnFirstUse(startLandscape)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func startLandscape(ctx context.Context) (*landscape.Landscape, error) {
	l, err := landscape.Start(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(l.AddProject(ctx, gatedProject), l.PrepareRealSeeds(ctx), startWebhooks(ctx, l)); err != nil {
		return nil, errors.Join(err, l.Stop())
	}
	return l, nil
}

func selectNamespaces(label, operator string, values ...string) landscape.Values {
	return landscape.Values{"namespaceSelector": landscape.Values{"matchExpressions": []landscape.Values{{"key": label, "operator": operator, "values": values}}}}
}

func startWebhooks(ctx context.Context, l *landscape.Landscape) error {
	// Activate sends its probes to the second of these.
	gated := []string{"shoot--" + gatedProject + "--" + gatedShoot, "shoot--" + gatedProject + "--probe"}
	inSeeds := selectNamespaces(corev1.LabelMetadataName, "NotIn", append(gated, "shoot--"+landscape.OpenProject+"--"+unguardedShoot)...)
	source, destination := l.Seeds[fixture.Source], l.Seeds[fixture.Destination]
	for _, install := range []landscape.Install{
		{Cluster: l.Garden, Project: landscape.GuardedProject, Values: selectNamespaces(v1beta1constants.ProjectName, "NotIn", landscape.OpenProject, gatedProject)},
		{Cluster: source, Project: landscape.GuardedProject, Values: inSeeds},
		{Cluster: destination, Project: landscape.GuardedProject, Values: inSeeds},
		{Cluster: destination, Project: gatedProject, Values: selectNamespaces(corev1.LabelMetadataName, "In", gated...), OnlyGate: true},
	} {
		install.AsCharted, install.CompareWithGarden = true, install.Cluster != l.Garden
		if _, err := l.Activate(ctx, install); err != nil {
			return err
		}
	}
	return nil
}
