package repair

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/jsonpatch"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

const overrideLifetime = 10 * time.Minute

var overridePath = "/metadata/annotations/" + jsonpatch.Escape(inspect.AnnotationOverride)

// addOverride limits the override to one resourceVersion, unless that is empty.
func (e *Edit) addOverride(meta *inspect.Meta, resourceVersion string, now time.Time) jsonpatch.Operation {
	override := admission.Override{Rule: e.Override, Reason: "kubectl machinestate repair", Expires: now.Add(overrideLifetime), ResourceVersion: resourceVersion}
	if meta.Annotated {
		return jsonpatch.Add(overridePath, override.String())
	}
	return jsonpatch.Add("/metadata/annotations", map[string]string{inspect.AnnotationOverride: override.String()})
}

// RemoveOverridePatch removes the repair's override, and restores the one that was there before.
func RemoveOverridePatch(before, current *inspect.Meta) jsonpatch.Patch {
	change := jsonpatch.Remove(overridePath)
	if before.Override != "" {
		change = jsonpatch.Add(overridePath, before.Override)
	}
	return jsonpatch.Patch{jsonpatch.Test(overridePath, current.Override), change}
}

// ShootStatePatch changes one entry. It fails if the ShootState has changed since the plan was made.
// Its override, if any, is valid for this one write, so that gardenlet's retries cannot use it.
func (e *Edit) ShootStatePatch(s *inspect.ShootState, now time.Time) jsonpatch.Patch {
	patch := jsonpatch.Patch{jsonpatch.TestResourceVersion(s.ResourceVersion)}
	if e.Override != "" {
		patch = append(patch, e.addOverride(&s.Meta, s.ResourceVersion, now))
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

// WorkerPatch changes .status.state. It tests the state rather than the resourceVersion, which changes
// with each progress report of the extension.
func (e *Edit) WorkerPatch(w *inspect.Worker) jsonpatch.Patch {
	const path = "/status/state"
	unchanged := jsonpatch.Test(path, json.RawMessage(w.State))
	if w.State == nil {
		unchanged = jsonpatch.TestResourceVersion(w.ResourceVersion)
	}
	change := jsonpatch.Remove(path)
	if e.After != nil {
		change = jsonpatch.Add(path, e.value())
	}
	return jsonpatch.Patch{jsonpatch.Test("/metadata/uid", w.UID), unchanged, change}
}

// WorkerOverridePatch is a separate write, because a write of the status cannot change annotations.
func (e *Edit) WorkerOverridePatch(w *inspect.Worker, now time.Time) jsonpatch.Patch {
	return jsonpatch.Patch{jsonpatch.TestResourceVersion(w.ResourceVersion), e.addOverride(&w.Meta, "", now)}
}

// FinalizerPatch removes machine-controller-manager's finalizers and no others. It is nil if there are none.
func (l *Leftover) FinalizerPatch() jsonpatch.Patch {
	const path = "/metadata/finalizers"
	kept := slices.DeleteFunc(slices.Clone(l.Meta.Finalizers), func(finalizer string) bool {
		return finalizer == "machine.sapcloud.io/machine-controller-manager" || finalizer == "machine.sapcloud.io/machine-controller"
	})
	if len(kept) == len(l.Meta.Finalizers) {
		return nil
	}
	return jsonpatch.Patch{jsonpatch.Test("/metadata/uid", l.Meta.UID), jsonpatch.Test(path, l.Meta.Finalizers), jsonpatch.Add(path, kept)}
}
