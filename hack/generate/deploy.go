package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"

	"github.com/machinestate/machinestate/internal/archive"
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
# In your own copy, set the image, and later the mode.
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
    mode: warn
    priorityClassName: gardener-system-900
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
      - key: machinestate.gardener.cloud/webhook
        operator: NotIn
        values: [disabled]
`

func (f files) addRegistration() error {
	chart, err := archive.Chart(chartDir, "")
	f["deploy/gardener/registration.yaml"] = fmt.Appendf(nil, registration, notice, base64.StdEncoding.EncodeToString(chart))
	return err
}
