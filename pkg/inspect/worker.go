package inspect

import (
	"bytes"
	"fmt"
	"strconv"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// Worker has the parts of a Worker extension resource that affect a migration.
type Worker struct {
	Meta
	// State is .status.state, or nil if that is absent or null.
	State []byte
	// Wanted names the MachineDeployments that the provider extension last asked for.
	Wanted        []string
	LastOperation *gardencorev1beta1.LastOperation
	// LastError is the description in .status.lastError. The extension writes it, and it may contain secrets.
	LastError string
	// Bytes is the size of the Worker's JSON without State.
	Bytes int

	// Pools are the Shoot's pools as gardenlet last applied them.
	Pools []WorkerPool
	// Maximums has the most replicas of each deployment of Wanted that has a maximum.
	Maximums map[string]int32
}

// ParseWorker reads a Worker's JSON, which must be valid. The result shares no memory with data.
func ParseWorker(data []byte) (*Worker, error) {
	w, err := ParseWorkerWithoutPools(data)
	if err != nil {
		return nil, err
	}
	if pools := jsonscan.Find(fieldsOf(data)["spec"], "pools"); pools != nil {
		if err := apijson.Unmarshal(pools, &w.Pools); err != nil {
			return nil, fmt.Errorf("spec.pools: %w", err)
		}
	}
	return w, nil
}

// ParseWorkerWithoutPools is ParseWorker for a caller that makes no forecast. It saves most of the time.
func ParseWorkerWithoutPools(data []byte) (*Worker, error) {
	// The webhook parses two Workers per request. With a large state, scanning takes half the time of decoding.
	object := fieldsOf(data)
	meta, err := parseMeta(object["metadata"])
	if err != nil {
		return nil, err
	}
	status := fieldsOf(object["status"])
	w := &Worker{Meta: meta, State: bytes.Clone(status["state"])}
	w.Bytes = jsonscan.CompactSize(data) - jsonscan.CompactSize(w.State)
	w.Maximums = map[string]int32{}
	for deployment := range jsonscan.Elements(status["machineDeployments"]) {
		name := jsonscan.String(jsonscan.Find(deployment, "name"))
		w.Wanted = append(w.Wanted, name)
		if maximum, err := strconv.ParseInt(string(jsonscan.Find(deployment, "maximum")), 10, 32); err == nil {
			w.Maximums[name] = int32(maximum)
		}
	}
	if op := status["lastOperation"]; op != nil {
		if err := apijson.Unmarshal(op, &w.LastOperation); err != nil {
			return nil, fmt.Errorf("status.lastOperation: %w", err)
		}
	}
	w.LastError = jsonscan.String(jsonscan.Find(status["lastError"], "description"))
	return w, nil
}

// EnforcedMaximum returns the most replicas that the provider extension allows a deployment now. Snapshot.Maximum has
// those after a restore, which applies the Shoot's pending changes. w may be nil.
func (w *Worker) EnforcedMaximum(deployment string) (maximum int32, known bool) {
	if w != nil {
		maximum, known = w.Maximums[deployment]
	}
	return maximum, known
}

// Restored reports whether the Worker has no restore ahead of it: the provider extension has finished one, or
// reconciles, and no other is requested. The extension usually reconciles again right after a restore.
func (w *Worker) Restored() bool {
	if w == nil || w.LastOperation == nil || w.IsRestoring() {
		return false
	}
	op := w.LastOperation
	return op.Type == gardencorev1beta1.LastOperationTypeReconcile ||
		(op.Type == gardencorev1beta1.LastOperationTypeRestore && op.State == gardencorev1beta1.LastOperationStateSucceeded)
}

// IsRestoring reports whether the Worker's operation annotation marks it as a migration's destination.
func (w *Worker) IsRestoring() bool {
	return w.Operation == v1beta1constants.GardenerOperationWaitForState || w.Operation == v1beta1constants.GardenerOperationRestore
}

// Migrated reports whether the provider extension has finished its part of Migrate. gardenlet requests that
// only after it has deleted machine-controller-manager.
func (w *Worker) Migrated() bool {
	return w.beganMigrate() && w.LastOperation.State == gardencorev1beta1.LastOperationStateSucceeded
}

// beganMigrate stays true when a retry of Migrate has the extension do its part once more, after the save.
func (w *Worker) beganMigrate() bool {
	return w != nil && w.LastOperation != nil && w.LastOperation.Type == gardencorev1beta1.LastOperationTypeMigrate
}
