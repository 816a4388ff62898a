package repair

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// operation is one operation of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func test(path string, value []byte) operation { return operation{"test", path, value} }
func add(path string, value []byte) operation  { return operation{"add", path, value} }
func remove(path string) operation             { return operation{Op: "remove", Path: path} }

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func toPatch(operations ...operation) (jsonpatch.Patch, error) {
	data, err := json.Marshal(operations)
	if err != nil {
		return nil, err
	}
	return jsonpatch.DecodePatch(data)
}

const (
	overrideLifetime = 10 * time.Minute
	overrideReason   = "kubectl machinestate repair"
	pathVersion      = "/metadata/resourceVersion"
)

var pathOverride = "/metadata/annotations/" + strings.ReplaceAll(inspect.AnnotationOverride, "/", "~1")

func addOverride(meta *inspect.Meta, override admission.Override) operation {
	if meta.Annotated {
		return add(pathOverride, quote(override.String()))
	}
	return add("/metadata/annotations", fmt.Appendf(nil, "{%s:%s}", quote(inspect.AnnotationOverride), quote(override.String())))
}

// dropOverride takes the repair's override off again, and puts back the one that was there before.
func dropOverride(before, now *inspect.Meta) (jsonpatch.Patch, error) {
	restore := remove(pathOverride)
	if before.Override != "" {
		restore = add(pathOverride, quote(before.Override))
	}
	return toPatch(test(pathOverride, quote(now.Override)), restore)
}

// shootStatePatch changes one entry. It fails if the ShootState is not the version that was planned on.
// An override that it brings holds for this one write, so that gardenlet's retries cannot slip through.
func (e *Edit) shootStatePatch(s *inspect.ShootState, now time.Time) (jsonpatch.Patch, error) {
	operations := []operation{test(pathVersion, quote(s.ResourceVersion))}
	if e.Override != "" {
		operations = append(operations, addOverride(&s.Meta, admission.Override{
			Rule: e.Override, Reason: overrideReason, Expires: now.Add(overrideLifetime), ResourceVersion: s.ResourceVersion,
		}))
	}
	if e.Source == inspect.SourceShootState {
		return toPatch(append(operations, e.machineStateOperations(s)...)...)
	}
	return toPatch(append(operations, e.workerEntryOperations(s)...)...)
}

func (e *Edit) machineStateOperations(s *inspect.ShootState) []operation {
	name := quote(v1beta1constants.DataTypeMachineState)
	if s.MachineState == nil || s.MachineState.Mistyped {
		entry := fmt.Appendf(nil, `{"name":%s,"type":%s,"data":%s}`, name, name, e.After.Raw)
		if s.MachineState != nil {
			// Gardener takes the first entry of that name, and what the other holds is not known.
			return []operation{add(fmt.Sprintf("/spec/gardener/%d", s.MachineState.Index), entry)}
		}
		return []operation{appendTo("/spec/gardener", s.GardenerEntries, entry)}
	}
	path := fmt.Sprintf("/spec/gardener/%d", s.MachineState.Index)
	if e.After == nil {
		return []operation{test(path+"/name", name), remove(path)}
	}
	return []operation{test(path+"/name", name), add(path+"/data", e.After.Raw)}
}

func (e *Edit) workerEntryOperations(s *inspect.ShootState) []operation {
	kind := quote(extensionsv1alpha1.WorkerResource)
	if s.WorkerEntry == nil {
		return []operation{appendTo("/spec/extensions", s.ExtensionEntries, fmt.Appendf(nil, `{"kind":%s,"name":%s,"state":%s}`, kind, quote(s.Name), e.After.Raw))}
	}
	path := fmt.Sprintf("/spec/extensions/%d", s.WorkerEntry.Index)
	change := remove(path)
	if e.After != nil {
		change = add(path+"/state", e.After.Raw)
	} else if s.WorkerEntry.HasResources {
		change = remove(path + "/state")
	}
	return []operation{test(path+"/kind", kind), change}
}

func appendTo(list string, length int, entry []byte) operation {
	if length == 0 {
		return add(list, fmt.Appendf(nil, "[%s]", entry))
	}
	return add(list+"/-", entry)
}

// workerPatch changes .status.state. It tests the state rather than the version, which the extension's
// progress reports keep changing.
func (e *Edit) workerPatch(w *inspect.Worker) (jsonpatch.Patch, error) {
	const path = "/status/state"
	guard := test(path, w.State)
	if w.State == nil {
		guard = test(pathVersion, quote(w.ResourceVersion))
	}
	change := remove(path)
	if e.After != nil {
		change = add(path, e.After.Raw)
	}
	return toPatch(test("/metadata/uid", quote(w.UID)), guard, change)
}

// workerOverridePatch is a write of its own, because a write of the status cannot change annotations.
func (e *Edit) workerOverridePatch(w *inspect.Worker, now time.Time) (jsonpatch.Patch, error) {
	return toPatch(test(pathVersion, quote(w.ResourceVersion)),
		addOverride(&w.Meta, admission.Override{Rule: e.Override, Reason: overrideReason, Expires: now.Add(overrideLifetime)}))
}

// finalizerPatch removes machine-controller-manager's finalizers and no others. It is nil if there are none.
func (l *Leftover) finalizerPatch() (jsonpatch.Patch, error) {
	kept := slices.DeleteFunc(slices.Clone(l.Meta.Finalizers), func(finalizer string) bool {
		return finalizer == "machine.sapcloud.io/machine-controller-manager" || finalizer == "machine.sapcloud.io/machine-controller"
	})
	if len(kept) == len(l.Meta.Finalizers) {
		return nil, nil
	}
	before, _ := json.Marshal(l.Meta.Finalizers)
	after, _ := json.Marshal(kept)
	return toPatch(test("/metadata/uid", quote(string(l.Meta.UID))), test("/metadata/finalizers", before), add("/metadata/finalizers", after))
}
