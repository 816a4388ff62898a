package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

type step = func(context.Context) error

func setSaved(s *landscape.Shoot, raw []byte) step {
	return func(ctx context.Context) error {
		return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
			state.Spec.Gardener = slices.DeleteFunc(state.Spec.Gardener, func(e gardencorev1beta1.GardenerResourceData) bool { return e.Name == "machine-state" })
			if raw != nil {
				state.Spec.Gardener = append(state.Spec.Gardener, gardencorev1beta1.GardenerResourceData{Name: "machine-state", Type: "machine-state", Data: k8sruntime.RawExtension{Raw: raw}})
			}
		})
	}
}

func setWorkerEntry(s *landscape.Shoot, raw []byte) step {
	return func(ctx context.Context) error {
		return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
			state.Spec.Extensions = nil
			if raw != nil {
				state.Spec.Extensions = []gardencorev1beta1.ExtensionResourceState{{Kind: "Worker", Name: &s.Shoot.Name, State: &k8sruntime.RawExtension{Raw: raw}}}
			}
		})
	}
}

func writeState(s *landscape.Shoot, raw []byte) step {
	return func(ctx context.Context) error { return s.WriteWorkerState(ctx, raw) }
}

// fails turns a step that must fail with that text into one that succeeds.
func fails(run step, text string) step {
	return func(ctx context.Context) error {
		err := run(ctx)
		if err == nil {
			return fmt.Errorf("want an error with %q, got none", text)
		}
		if !strings.Contains(err.Error(), text) {
			return fmt.Errorf("want an error with %q, got: %w", text, err)
		}
		return nil
	}
}

// overriding runs steps under an override on the Shoot, which the Cluster passes on to the seed.
func overriding(s *landscape.Shoot, rule string, steps ...step) step {
	annotate := func(value *string) step {
		return func(ctx context.Context) error {
			patch := fixture.JSON(landscape.Values{"metadata": landscape.Values{"annotations": map[string]*string{inspect.AnnotationOverride: value}}})
			if err := land().Garden.Client.Patch(ctx, s.Shoot, client.RawPatch(types.MergePatchType, patch)); err != nil {
				return err
			}
			// No seed has a Cluster at this stage.
			if inspect.StageOf(s.Shoot) == inspect.StageHandedOver {
				return nil
			}
			return s.SyncCluster(ctx)
		}
	}
	override := admission.Override{Rule: rule, Reason: "test setup", Expires: time.Now().Add(time.Hour)}.String()
	return func(ctx context.Context) error {
		return landscape.Steps(ctx, slices.Concat([]step{annotate(&override)}, steps, []step{annotate(nil)})...)
	}
}

func deleteSeven(s *landscape.Shoot) step {
	return func(ctx context.Context) error {
		for _, m := range s.Machines[:7] {
			if err := s.ShallowDelete(ctx, m); err != nil {
				return err
			}
		}
		return nil
	}
}
