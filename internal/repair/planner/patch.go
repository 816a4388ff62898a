package planner

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/jsonpatch"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

const (
	overrideLifetime = 10 * time.Minute
	overrideReason   = "kubectl machinestate repair"
)

var overridePath = annotationPath(inspect.AnnotationOverride)

func annotationPath(key string) string { return "/metadata/annotations/" + jsonpatch.Escape(key) }

// addAnnotation notes in meta that the object then has annotations.
func addAnnotation(meta *inspect.Meta, key, value string) jsonpatch.Operation {
	if meta.Annotated {
		return jsonpatch.Add(annotationPath(key), value)
	}
	meta.Annotated = true
	return jsonpatch.Add("/metadata/annotations", map[string]string{key: value})
}

// addOverride limits the override to one resourceVersion, unless that is empty.
func (e *Edit) addOverride(meta *inspect.Meta, resourceVersion string, now time.Time) jsonpatch.Operation {
	override := admission.Override{Rule: e.Override, Reason: overrideReason, Expires: now.Add(overrideLifetime), ResourceVersion: resourceVersion}
	return addAnnotation(meta, inspect.AnnotationOverride, override.String())
}

func isOwnOverride(annotation string) bool {
	var override admission.Override
	return json.Unmarshal([]byte(annotation), &override) == nil && override.Reason == overrideReason
}

// RemoveOverridePatch removes the repair's override, and restores the user's, if there was one before.
func RemoveOverridePatch(before, current *inspect.Meta) jsonpatch.Patch {
	change := jsonpatch.Remove(overridePath)
	if before.Override != "" && !isOwnOverride(before.Override) {
		change = jsonpatch.Add(overridePath, before.Override)
	}
	return jsonpatch.Patch{jsonpatch.Test(overridePath, current.Override), change}
}

// ShootStatePatch changes one entry. It fails if the ShootState has changed since the plan was made.
// Its override, if any, is valid for this one write, so that gardenlet's retries cannot use it.
func (e *Edit) ShootStatePatch(s *inspect.ShootState, now time.Time) jsonpatch.Patch {
	patch := jsonpatch.Patch{jsonpatch.TestResourceVersion(s.ResourceVersion)}
	meta := s.Meta
	if e.Override != "" {
		patch = append(patch, e.addOverride(&meta, s.ResourceVersion, now))
	}
	if e.Confirmation != "" {
		patch = append(patch, addAnnotation(&meta, inspect.AnnotationComplete, e.Confirmation))
	}
	if e.Source == inspect.SourceShootState {
		return append(patch, e.machineStatePatch(s)...)
	}
	return append(patch, e.workerEntryPatch(s)...)
}

func (e *Edit) value() json.RawMessage { return e.After.Raw }

// shootStateEntry has the fields of an entry in .spec.gardener and of one in .spec.extensions.
type shootStateEntry struct {
	Kind  string          `json:"kind,omitempty"`
	Name  string          `json:"name"`
	Type  string          `json:"type,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
	State json.RawMessage `json:"state,omitempty"`
}

func (e *Edit) machineStatePatch(s *inspect.ShootState) jsonpatch.Patch {
	const name = v1beta1constants.DataTypeMachineState
	if s.MachineState == nil {
		return appendEntry("/spec/gardener", s.GardenerEntries, shootStateEntry{Name: name, Type: name, Data: e.value()})
	}
	path := fmt.Sprintf("/spec/gardener/%d", s.MachineState.Index)
	switch {
	case s.MachineState.Mistyped:
		// Gardener reads the first entry of that name. The other one is kept, because its content is not known.
		return jsonpatch.Patch{jsonpatch.Add(path, shootStateEntry{Name: name, Type: name, Data: e.value()})}
	case e.After == nil:
		return jsonpatch.Patch{jsonpatch.Test(path+"/name", name), jsonpatch.Remove(path)}
	default:
		return jsonpatch.Patch{jsonpatch.Test(path+"/name", name), jsonpatch.Add(path+"/data", e.value())}
	}
}

func (e *Edit) workerEntryPatch(s *inspect.ShootState) jsonpatch.Patch {
	const kind = extensionsv1alpha1.WorkerResource
	if s.WorkerEntry == nil {
		return appendEntry("/spec/extensions", s.ExtensionEntries, shootStateEntry{Kind: kind, Name: s.Name, State: e.value()})
	}
	path := fmt.Sprintf("/spec/extensions/%d", s.WorkerEntry.Index)
	change := jsonpatch.Remove(path)
	if e.After != nil {
		change = jsonpatch.Add(path+"/state", e.value())
	} else if s.WorkerEntry.HasResources {
		change = jsonpatch.Remove(path + "/state")
	}
	return jsonpatch.Patch{jsonpatch.Test(path+"/kind", kind), change}
}

func appendEntry(list string, length int, entry shootStateEntry) jsonpatch.Patch {
	if length == 0 {
		return jsonpatch.Patch{jsonpatch.Add(list, []shootStateEntry{entry})}
	}
	return jsonpatch.Patch{jsonpatch.Add(list+"/-", entry)}
}

// WorkerPatch sets the Worker's state, or removes it if state is nil. It tests the state rather than the
// resourceVersion, which changes with each progress report of the extension.
func WorkerPatch(w *inspect.Worker, state *inspect.Copy) jsonpatch.Patch {
	const path = "/status/state"
	unchanged := jsonpatch.Test(path, json.RawMessage(w.State))
	if w.State == nil {
		unchanged = jsonpatch.TestResourceVersion(w.ResourceVersion)
	}
	change := jsonpatch.Remove(path)
	if state != nil {
		change = jsonpatch.Add(path, json.RawMessage(state.Raw))
	}
	return jsonpatch.Patch{jsonpatch.Test("/metadata/uid", w.UID), unchanged, change}
}

// HandOverPatch is the merge patch for a Worker without state, which may have no status at all.
func HandOverPatch(w *inspect.Worker, state *inspect.Copy) ([]byte, error) {
	return json.Marshal(map[string]map[string]json.RawMessage{
		"metadata": {"resourceVersion": json.RawMessage(strconv.Quote(w.ResourceVersion))},
		"status":   {"state": state.Raw},
	})
}

// MarkPatch sets the repair's mark on the ShootState, or removes it if mark is empty, and sets the confirmation
// unless that is empty. It fails if the ShootState has changed since the plan was made.
func MarkPatch(s *inspect.ShootState, mark, confirmation string) jsonpatch.Patch {
	patch, meta := jsonpatch.Patch{jsonpatch.TestResourceVersion(s.ResourceVersion)}, s.Meta
	if mark != "" {
		patch = append(patch, addAnnotation(&meta, inspect.KeyRepair, mark))
	} else if s.Repair != "" {
		patch = append(patch, jsonpatch.Remove(annotationPath(inspect.KeyRepair)))
	}
	if confirmation != "" {
		patch = append(patch, addAnnotation(&meta, inspect.AnnotationComplete, confirmation))
	}
	return patch
}

// WorkerOverridePatch is a separate write, because a write of the status cannot change annotations. It must get
// through while a failing extension keeps writing the status, so it tests only what it replaces.
func (e *Edit) WorkerOverridePatch(w *inspect.Worker, now time.Time) jsonpatch.Patch {
	patch := jsonpatch.Patch{jsonpatch.Test("/metadata/uid", w.UID)}
	switch {
	case !w.Annotated:
		patch = append(patch, jsonpatch.TestAbsent("/metadata/annotations"))
	case w.Override != "":
		patch = append(patch, jsonpatch.Test(overridePath, w.Override))
	default:
		patch = append(patch, jsonpatch.TestAbsent(overridePath))
	}
	return append(patch, e.addOverride(new(w.Meta), "", now))
}

// WorkerAnnotationPatch is the merge patch that sets an annotation of the Worker, or removes it if value is nil.
func WorkerAnnotationPatch(w *inspect.Worker, key string, value *string) []byte {
	annotations, _ := json.Marshal(map[string]*string{key: value})
	return fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":%s}}`, w.UID, annotations)
}
