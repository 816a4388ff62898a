package file_test

import (
	"slices"
	"testing"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestRowOfKindsIsEnoughToReadACoreKind(t *testing.T) {
	var added []string
	kinds := source.Kinds
	t.Cleanup(func() { source.Kinds = kinds })
	source.Kinds = append(slices.Clip(kinds), &source.Kind{
		Name: "Service", Resource: kube.Resource{GroupVersion: "v1", Plural: "services"}, Input: "services", Owner: source.ControlPlane,
		Parse: func(data []byte) (source.Part, error) {
			name := apijson.KeyOf(data).Name
			return func(s *inspect.Snapshot) { added = append(added, s.Name+" gets "+name) }, nil
		},
	})
	w := fixture.New()
	service := func(apiVersion, name string) string {
		return `{"apiVersion":"` + apiVersion + `","kind":"Service","metadata":{"name":"` + name + `","namespace":"` + w.Namespace() + `"}}`
	}
	_, err := read([]byte(string(w.Dump()) + service("v1", "core") + service("serving.knative.dev/v1", "other")))
	if err != nil || !slices.Equal(added, []string{"shop gets core"}) {
		t.Errorf("got %q, %v", added, err)
	}
}
