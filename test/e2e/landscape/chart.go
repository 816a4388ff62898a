package landscape

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/gardener/gardener/pkg/chartrenderer"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/test/fixture"
)

// Values are Helm values.
type Values = map[string]any

// Render renders the chart with Gardener's own renderer.
func (l *Landscape) Render(namespace string, values Values) ([]*unstructured.Unstructured, error) {
	chart, err := l.PackageChart()
	if err != nil {
		return nil, err
	}
	renderer, err := chartrenderer.NewForConfig(l.Garden.Config)
	if err != nil {
		return nil, err
	}
	release, err := renderer.RenderArchive(chart, "machinestate", namespace, values)
	if err != nil {
		return nil, err
	}
	return ParseObjects(release.Manifest())
}

// PackageChart makes the same calls as helm package.
func (l *Landscape) PackageChart() ([]byte, error) {
	chart, err := loader.LoadDir(filepath.Join(l.Root, "deploy", "chart"))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(l.Dir, "chart")
	if err != nil {
		return nil, err
	}
	archive, err := chartutil.Save(chart, dir)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(archive)
}

// ParseObjects reads YAML documents.
func ParseObjects(manifest []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		var content map[string]any
		err := decoder.Decode(&content)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		if len(content) > 0 {
			objects = append(objects, &unstructured.Unstructured{Object: content})
		}
	}
}

// Find converts the first object of that kind. It returns nil if there is none.
func Find[T any](objects []*unstructured.Unstructured, kind string) *T {
	for _, object := range objects {
		typed := new(T)
		if object.GetKind() == kind && json.Unmarshal(fixture.JSON(object), typed) == nil {
			return typed
		}
	}
	return nil
}

// Apply creates the objects, and fails on any field that the server does not know. Unless project is empty, a webhook
// configuration is limited to the project's namespaces that lack its LabelSkip, in addition to its own selectors.
func (c *Cluster) Apply(ctx context.Context, project string, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		object = object.DeepCopy()
		hooks, _ := object.Object["webhooks"].([]any)
		for _, hook := range hooks {
			if hook, ok := hook.(map[string]any); ok && project != "" && hook["name"] != probe.EntryName {
				if err := limitWebhook(hook, project); err != nil {
					return fmt.Errorf("limiting %s to project %s: %w", object.GetName(), project, err)
				}
			}
		}
		err := c.Client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))
		// Every installation of the garden role has the namespace of the safety copies.
		if object.GetKind() == "Namespace" {
			err = client.IgnoreAlreadyExists(err)
		}
		if err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// LabelSkip returns the label of a namespace for which the API server does not call a path of the webhook.
func LabelSkip(webhookPath string) string { return "landscape/skip-" + path.Base(webhookPath) }

func limitWebhook(hook map[string]any, project string) error {
	url, _, _ := unstructured.NestedString(hook, "clientConfig", "url")
	servicePath, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
	expressions, _, _ := unstructured.NestedSlice(hook, "namespaceSelector", "matchExpressions")
	expressions = append(expressions, Values{"key": LabelSkip(url + servicePath), "operator": string(metav1.LabelSelectorOpDoesNotExist)})
	return errors.Join(
		unstructured.SetNestedField(hook, project, "namespaceSelector", "matchLabels", LabelProject),
		unstructured.SetNestedSlice(hook, expressions, "namespaceSelector", "matchExpressions"),
	)
}
