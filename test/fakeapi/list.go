package fakeapi

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/test/fixture"
)

// list returns one page. Its continue token is the key of its last object.
func (s *Server) list(request Request, query url.Values) ([]byte, *apierrors.StatusError) {
	var options metav1.ListOptions
	if err := metav1.Convert_url_Values_To_v1_ListOptions(&query, &options, nil); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	selects, err := parseSelectors(request.Resource, options)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	after, err := base64.RawURLEncoding.DecodeString(options.Continue)
	if err != nil {
		return nil, apierrors.NewBadRequest("continue key is not valid: " + err.Error())
	}

	prefix := path.Join(request.Resource, request.Namespace) + "/"
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(s.objects)), func(key string) bool {
		return !strings.HasPrefix(key, prefix) || key <= string(after) || !selects(s.objects[key])
	})
	var meta metav1.ListMeta
	if limit := int(options.Limit); limit > 0 && len(keys) > limit {
		keys = keys[:limit]
		meta.Continue = base64.RawURLEncoding.EncodeToString([]byte(keys[limit-1]))
	}
	items := make([]json.RawMessage, len(keys))
	for i, key := range keys {
		items[i] = s.objects[key]
	}
	return fixture.JSON(map[string]any{"apiVersion": "v1", "kind": "List", "metadata": meta, "items": items}), nil
}

// ownFields can be selected by, besides the name and the namespace. An API server refuses any other field.
var ownFields = map[string][]string{"shoots": {"spec.seedName", "status.seedName"}, "events": {"involvedObject.name"}}

// parseSelectors returns a function that scans an object, so that it can select one that cannot be decoded.
func parseSelectors(resource string, options metav1.ListOptions) (selects func(object []byte) bool, err error) {
	byLabels, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, err
	}
	byFields, err := fields.ParseAndTransformSelector(options.FieldSelector, func(field, value string) (string, string, error) {
		if slices.Contains(ownFields[resource], field) {
			return field, value, nil
		}
		return runtime.DefaultMetaV1FieldSelectorConversion(field, value)
	})
	if err != nil {
		return nil, err
	}
	return func(object []byte) bool {
		labelSet, fieldSet := labels.Set{}, fields.Set{}
		for key, value := range jsonscan.Members(jsonscan.Find(object, "metadata", "labels")) {
			labelSet[key] = jsonscan.String(value)
		}
		for _, requirement := range byFields.Requirements() {
			fieldSet[requirement.Field] = jsonscan.String(jsonscan.Find(object, strings.Split(requirement.Field, ".")...))
		}
		return byLabels.Matches(labelSet) && byFields.Matches(fieldSet)
	}, nil
}
