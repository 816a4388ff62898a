package planner

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

const (
	overrideLifetime = 10 * time.Minute
	overrideReason   = "kubectl machinestate repair"
)

var overridePath = annotationPath(inspect.AnnotationOverride)

func annotationPath(key string) string { return "/metadata/annotations/" + apijson.EscapeKey(key) }

// addAnnotation notes in meta that the object then has annotations.
func addAnnotation(meta *inspect.Meta, key, value string) apijson.PatchOperation {
	if meta.Annotated {
		return apijson.AddValue(annotationPath(key), value)
	}
	meta.Annotated = true
	return apijson.AddValue("/metadata/annotations", map[string]string{key: value})
}

// addOverride limits the override to one resourceVersion, unless that is empty.
func (e *Edit) addOverride(meta *inspect.Meta, resourceVersion string, now time.Time) apijson.PatchOperation {
	override := admission.Override{
		Rule: e.Override, Reason: overrideReason, Expires: now.Add(overrideLifetime), ResourceVersion: resourceVersion,
	}
	return addAnnotation(meta, inspect.AnnotationOverride, override.String())
}

// IsOwnOverride reports whether a repair has written the override.
func IsOwnOverride(annotation string) bool {
	var override admission.Override
	return json.Unmarshal([]byte(annotation), &override) == nil && override.Reason == overrideReason
}

// RemoveOverridePatch removes the repair's override, and restores the user's, if there was one before.
func RemoveOverridePatch(before, current *inspect.Meta) apijson.Patch {
	change := apijson.RemoveValue(overridePath)
	if before.Override != "" && !IsOwnOverride(before.Override) {
		change = apijson.AddValue(overridePath, before.Override)
	}
	return apijson.Patch{apijson.TestValue(overridePath, current.Override), change}
}

// ShootStatePatch changes one entry. It fails if the ShootState has changed since the plan was made.
// Its override, if any, is valid for this one write, so that gardenlet's retries cannot use it.
func (e *Edit) ShootStatePatch(s *inspect.ShootState, now time.Time) apijson.Patch {
	patch := apijson.Patch{apijson.TestResourceVersion(s.ResourceVersion)}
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

func (e *Edit) machineStatePatch(s *inspect.ShootState) apijson.Patch {
	const name = v1beta1constants.DataTypeMachineState
	if s.MachineState == nil {
		return appendEntry("/spec/gardener", s.GardenerEntries, shootStateEntry{Name: name, Type: name, Data: e.value()})
	}
	path := fmt.Sprintf("/spec/gardener/%d", s.MachineState.Index)
	switch {
	case s.MachineState.Mistyped:
		// Gardener reads the first entry of that name. The other one is kept, because its content is not known.
		return apijson.Patch{apijson.AddValue(path, shootStateEntry{Name: name, Type: name, Data: e.value()})}
	case e.After == nil:
		return apijson.Patch{apijson.TestValue(path+"/name", name), apijson.RemoveValue(path)}
	default:
		return apijson.Patch{apijson.TestValue(path+"/name", name), apijson.AddValue(path+"/data", e.value())}
	}
}

func (e *Edit) workerEntryPatch(s *inspect.ShootState) apijson.Patch {
	const kind = extensionsv1alpha1.WorkerResource
	if s.WorkerEntry == nil {
		return appendEntry("/spec/extensions", s.ExtensionEntries, shootStateEntry{Kind: kind, Name: s.Name, State: e.value()})
	}
	path := fmt.Sprintf("/spec/extensions/%d", s.WorkerEntry.Index)
	change := apijson.RemoveValue(path)
	if e.After != nil {
		change = apijson.AddValue(path+"/state", e.value())
	} else if s.WorkerEntry.HasResources {
		change = apijson.RemoveValue(path + "/state")
	}
	return apijson.Patch{apijson.TestValue(path+"/kind", kind), change}
}

func appendEntry(list string, length int, entry shootStateEntry) apijson.Patch {
	if length == 0 {
		return apijson.Patch{apijson.AddValue(list, []shootStateEntry{entry})}
	}
	return apijson.Patch{apijson.AddValue(list+"/-", entry)}
}

// WorkerPatch sets the Worker's state, or removes it if state is nil. It tests the state rather than the
// resourceVersion, which changes with each progress report of the extension.
func WorkerPatch(w *inspect.Worker, state *inspect.Copy) apijson.Patch {
	const path = "/status/state"
	unchanged := apijson.TestValue(path, json.RawMessage(w.State))
	if w.State == nil {
		unchanged = apijson.TestResourceVersion(w.ResourceVersion)
	}
	change := apijson.RemoveValue(path)
	if state != nil {
		change = apijson.AddValue(path, json.RawMessage(state.Raw))
	}
	return apijson.Patch{apijson.TestValue("/metadata/uid", w.UID), unchanged, change}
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
func MarkPatch(s *inspect.ShootState, mark, confirmation string) apijson.Patch {
	patch, meta := apijson.Patch{apijson.TestResourceVersion(s.ResourceVersion)}, s.Meta
	if mark != "" {
		patch = append(patch, addAnnotation(&meta, inspect.KeyRepair, mark))
	} else if s.Repair != "" {
		patch = append(patch, apijson.RemoveValue(annotationPath(inspect.KeyRepair)))
	}
	if confirmation != "" {
		patch = append(patch, addAnnotation(&meta, inspect.AnnotationComplete, confirmation))
	}
	return patch
}

// WorkerOverridePatch is a separate write, because a write of the status cannot change annotations. It must get
// through while a failing extension keeps writing the status, so it tests only what it replaces.
func (e *Edit) WorkerOverridePatch(w *inspect.Worker, now time.Time) apijson.Patch {
	patch := apijson.Patch{apijson.TestValue("/metadata/uid", w.UID)}
	switch {
	case !w.Annotated:
		patch = append(patch, apijson.TestAbsent("/metadata/annotations"))
	case w.Override != "":
		patch = append(patch, apijson.TestValue(overridePath, w.Override))
	default:
		patch = append(patch, apijson.TestAbsent(overridePath))
	}
	return append(patch, e.addOverride(new(w.Meta), "", now))
}

// WorkerAnnotationPatch is the merge patch that sets an annotation of the Worker, or removes it if value is nil.
func WorkerAnnotationPatch(w *inspect.Worker, key string, value *string) []byte {
	annotations, _ := json.Marshal(map[string]*string{key: value})
	return fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":%s}}`, w.UID, annotations)
}
