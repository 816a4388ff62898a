package landscape

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/test/fixture"
)

// ErrNoMachineState says that a ShootState has no entry for the machines.
var ErrNoMachineState = errors.New("the ShootState has no machine-state entry")

// SavedState decodes the ShootState's machine-state entry with Gardener's code.
func (s *RunningShoot) SavedState(ctx context.Context) (*fixture.State, error) {
	shootState, err := s.ShootState(ctx)
	if err != nil {
		return nil, err
	}
	return machineStateOf(shootState)
}

// WouldSave returns what gardenlet would save of that seed now, or ErrNoMachineState if it would keep the entry.
func (s *RunningShoot) WouldSave(ctx context.Context, seed *Cluster) (*fixture.State, error) {
	garden := fake.NewClientBuilder().WithScheme(Scheme).Build()
	shoot := &gardencorev1beta1.Shoot{ObjectMeta: metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: s.Key.Name}}
	shootState := &gardencorev1beta1.ShootState{}
	if err := errors.Join(shootstate.Deploy(ctx, clock.RealClock{}, garden, seed.Client, shoot, s.Namespace, false), garden.Get(ctx, s.Key, shootState)); err != nil {
		return nil, err
	}
	return machineStateOf(shootState)
}

func machineStateOf(shootState *gardencorev1beta1.ShootState) (*fixture.State, error) {
	entries := v1beta1helper.GardenerResourceDataList(shootState.Spec.Gardener)
	entry := entries.Get(v1beta1constants.DataTypeMachineState)
	if entry == nil {
		return nil, ErrNoMachineState
	}
	decoded, err := shootstate.UnmarshalMachineState(entry.Data.Raw)
	if err != nil {
		return nil, err
	}
	state := &fixture.State{}
	return state, json.Unmarshal(fixture.JSON(decoded), state)
}

// SetSavedState replaces the ShootState's machine-state entry, as a manual edit or a bug would.
func (s *RunningShoot) SetSavedState(ctx context.Context, raw []byte) error {
	return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) { setMachineState(state, raw) })
}

// ForgeSavedState is SetSavedState by a script that also renews the timestamp, as gardenlet's save does.
func (s *RunningShoot) ForgeSavedState(ctx context.Context, raw []byte) error {
	return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
		setMachineState(state, raw)
		metav1.SetMetaDataAnnotation(&state.ObjectMeta, v1beta1constants.GardenerTimestamp, time.Now().UTC().Format(time.RFC3339Nano))
	})
}

func setMachineState(state *gardencorev1beta1.ShootState, raw []byte) {
	entries := v1beta1helper.GardenerResourceDataList(state.Spec.Gardener)
	entries.Upsert(&gardencorev1beta1.GardenerResourceData{
		Name: v1beta1constants.DataTypeMachineState, Type: v1beta1constants.DataTypeMachineState, Data: runtime.RawExtension{Raw: raw},
	})
	state.Spec.Gardener = entries
}

// SetWorkerEntry sets the state in the ShootState's entry for the Worker. nil clears it, and keeps the entry.
func (s *RunningShoot) SetWorkerEntry(ctx context.Context, raw []byte) error {
	return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
		entry := &gardencorev1beta1.ExtensionResourceState{Kind: extensionsv1alpha1.WorkerResource, Name: &s.Key.Name}
		if raw != nil {
			entry.State = &runtime.RawExtension{Raw: raw}
		}
		entries := v1beta1helper.ExtensionResourceStateList(state.Spec.Extensions)
		entries.Upsert(entry)
		state.Spec.Extensions = entries
	})
}

// ShiftExport changes the time in an export, to what a clock that is off by that much would have written.
func ShiftExport(path string, by time.Duration) error {
	export, err := store.ReadExport(path, nil)
	if err != nil {
		return err
	}
	export.Time = export.Time.Add(by)
	return os.WriteFile(path, fixture.JSON(export), 0o600)
}
