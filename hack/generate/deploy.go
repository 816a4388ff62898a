package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

const chartDir = "deploy/chart"

const namespaceManifest = `apiVersion: v1
kind: Namespace
metadata:
  name: machinestate
  labels:
    pod-security.kubernetes.io/enforce: restricted
`

// addManifests renders the chart for kubectl apply -k.
func (f files) addManifests(helm string) error {
	const garden = "role=garden,kubeconfigSecret=machinestate-webhook-garden-kubeconfig"
	for _, variant := range []struct{ dir, namespace, values, extra string }{
		{"seed", "machinestate", "role=seed", namespaceManifest},
		{"garden-runtime", "garden", garden + ",parts.registration=false", ""},
		{"garden-virtual", "garden", garden + ",parts.runtime=false", ""},
	} {
		cmd := exec.CommandContext(context.Background(), helm, "template", "machinestate", chartDir, "--namespace", variant.namespace, "--set", variant.values)
		cmd.Stderr = os.Stderr
		rendered, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("helm template: %w", err)
		}
		dir := "deploy/manifests/" + variant.dir
		f[dir+"/manifests.yaml"] = fmt.Appendf(nil, "# %s\n%s%s", notice, variant.extra, rendered)
		f[dir+"/kustomization.yaml"] = fmt.Appendf(nil, "# %s\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n- manifests.yaml\n", notice)
	}
	return nil
}

const registration = `# %s
# In your own copy, set the image, and begin with one seed.
apiVersion: core.gardener.cloud/v1
kind: ControllerDeployment
metadata:
  name: machinestate-webhook
injectGardenKubeconfig: true
helm:
  values:
    image:
      repository: machinestate-webhook
      tag: dev
    mode: enforce
    priorityClassName: gardener-system-900
    alerts:
      enabled: true
  rawChart: %s
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata:
  name: machinestate-webhook
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  deployment:
    policy: Always
    deploymentRefs:
    - name: machinestate-webhook
    seedSelector:
      matchExpressions:
      # Gardener keeps the label name.seed.gardener.cloud/SEED on that seed, and on each ManagedSeed that it hosts.
      # To begin with one seed, choose one that hosts none, and add:
      # - {key: name.seed.gardener.cloud/SEED, operator: Exists}
      # To leave out a seed and those that it hosts, add:
      # - {key: name.seed.gardener.cloud/SEED, operator: DoesNotExist}
      # This label leaves out a single seed. Set it in gardenlet's seedConfig: gardenlet resets a Seed's labels at each start.
      - key: machinestate.gardener.cloud/webhook
        operator: NotIn
        values: [disabled]
`

func (f files) addRegistration() error {
	chart, err := packageChart()
	if err != nil {
		return fmt.Errorf("packaging the chart: %w", err)
	}
	f["deploy/gardener/registration.yaml"] = fmt.Appendf(nil, registration, notice, base64.StdEncoding.EncodeToString(chart))
	return nil
}

func packageChart() ([]byte, error) {
	dir, err := os.MkdirTemp("", "chart")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	cmd := exec.CommandContext(context.Background(), "hack/package-chart.sh", "--version", "0.0.0-dev", "--destination", dir)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	archive, err := os.ReadFile(filepath.Join(dir, "machinestate-webhook-0.0.0-dev.tgz"))
	if err != nil {
		return nil, err
	}
	return recompress(archive)
}

// recompress uses the compressor that go.mod pins. Helm's output depends on the Go release that built Helm,
// which would make the generated file differ between machines.
func recompress(archive []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := r.WriteTo(w); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
