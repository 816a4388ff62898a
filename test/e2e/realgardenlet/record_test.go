package realgardenlet

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// record has gardenlet's writes that change something that the product reads, in the order of their responses.
type record struct {
	mutex sync.Mutex
	// last has what was last seen of each object.
	last    map[string]string
	changes []string
}

// add takes a write with its response.
func (r *record) add(actor landscape.Actor, write landscape.Request, response []byte, err error) {
	// The garbage collector can be quicker than gardenlet.
	if actor != landscape.ActorGardenlet || (err != nil && (write.Verb != "delete" || !apierrors.IsNotFound(err))) {
		return
	}
	place := "garden"
	if _, letter, isSeed := strings.Cut(write.Cluster, "-"); isSeed {
		place = map[string]string{"a": "source", "b": "destination"}[letter]
	}
	object, describe := write.Resource, readFacts[write.Resource]
	if write.Resource == "deployments" {
		if object = write.Name; write.Verb == "create" {
			object = decode[appsv1.Deployment](response).Name
		}
		describe = readFacts[object]
	}
	switch {
	case describe == nil:
	case write.Verb == "delete":
		r.note(place+" "+object, "deleted")
	default:
		r.note(place+" "+object, describe(response))
	}
}

func (r *record) note(object, fact string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.last == nil {
		r.last = map[string]string{}
	}
	if fact != "" && r.last[object] != fact {
		r.last[object] = fact
		r.changes = append(r.changes, object+": "+fact)
	}
}

// awaitBackup waits for the response to the first backup, which comes after others can read it.
func (r *record) awaitBackup(t *testing.T) {
	t.Helper()
	await(t, "the first backup", func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return r.last["garden shootstates"] != ""
	})
}

// take returns the changes since its last call.
func (r *record) take() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	changes := r.changes
	r.changes = nil
	return changes
}

func decode[T any](data []byte) *T {
	object := new(T)
	if err := json.Unmarshal(data, object); err != nil {
		panic(err)
	}
	return object
}

// readFacts describes what the product reads of each resource, or of the Deployment of that name. The webhook selects
// the namespace, and the Nodes depend on the API server.
var readFacts = map[string]func(response []byte) string{
	"shoots": shootFact, "shootstates": shootStateFact, "clusters": clusterFact, "workers": workerFact,
	"machines": noFact, "machinesets": noFact, "machinedeployments": noFact, "namespaces": exists,
	v1beta1constants.DeploymentNameKubeAPIServer: exists, v1beta1constants.DeploymentNameMachineControllerManager: controllerFact,
}

func noFact([]byte) string { return "" }
func exists([]byte) string { return "exists" }

func shootFact(data []byte) string {
	shoot := decode[gardencorev1beta1.Shoot](data)
	last := ptr.Deref(shoot.Status.LastOperation, gardencorev1beta1.LastOperation{})
	return fmt.Sprintf("%s %s, %s, hibernated %t, in a retry cycle %t", last.Type, last.State, inspect.StageOf(shoot), shoot.Status.IsHibernated, shoot.Status.RetryCycleStartTime != nil)
}

func shootStateFact(data []byte) string {
	state := decode[gardencorev1beta1.ShootState](data)
	entries := v1beta1helper.GardenerResourceDataList(state.Spec.Gardener)
	if len(entries) == 0 {
		return "empty"
	}
	author := slices.IndexFunc(state.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return strings.Contains(entry.FieldsV1.String(), `"f:gardener"`)
	})
	return fmt.Sprintf("with machines %t, by %s, written at %s", entries.Get(v1beta1constants.DataTypeMachineState) != nil,
		state.ManagedFields[author].Manager, state.Annotations[v1beta1constants.GardenerTimestamp])
}

func clusterFact(data []byte) string {
	return shootFact(decode[extensionsv1alpha1.Cluster](data).Spec.Shoot.Raw)
}

func workerFact(data []byte) string {
	worker := decode[extensionsv1alpha1.Worker](data)
	return fmt.Sprintf("operation %q, state %t", worker.Annotations[v1beta1constants.GardenerOperation], worker.Status.State != nil)
}

func controllerFact(data []byte) string {
	return fmt.Sprint(ptr.Deref(decode[appsv1.Deployment](data).Spec.Replicas, 0), " replicas")
}
