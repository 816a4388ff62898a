package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

func setSaved(s *landscape.Shoot, raw []byte) func(context.Context) error {
	return func(ctx context.Context) error {
		return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
			state.Spec.Gardener = slices.DeleteFunc(state.Spec.Gardener, func(e gardencorev1beta1.GardenerResourceData) bool { return e.Name == "machine-state" })
			if raw != nil {
				state.Spec.Gardener = append(state.Spec.Gardener, gardencorev1beta1.GardenerResourceData{Name: "machine-state", Type: "machine-state", Data: k8sruntime.RawExtension{Raw: raw}})
			}
		})
	}
}

func setWorkerEntry(s *landscape.Shoot, raw []byte) func(context.Context) error {
	return func(ctx context.Context) error {
		return s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
			if state.Spec.Extensions = nil; raw != nil {
				state.Spec.Extensions = []gardencorev1beta1.ExtensionResourceState{{Kind: "Worker", Name: &s.Shoot.Name, State: &k8sruntime.RawExtension{Raw: raw}}}
			}
		})
	}
}

func writeState(s *landscape.Shoot, raw []byte) func(context.Context) error {
	return func(ctx context.Context) error { return s.WriteWorkerState(ctx, raw) }
}

// fails turns a step that must fail with that text into one that succeeds.
func fails(step func(context.Context) error, text string) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := step(ctx); err == nil || !strings.Contains(err.Error(), text) {
			return fmt.Errorf("want an error with %q, got: %w", text, cmp.Or(err, errors.New("none")))
		}
		return nil
	}
}

// overriding runs steps under an override on the Shoot, which the Cluster passes on to the seed.
func overriding(s *landscape.Shoot, rule string, steps ...func(context.Context) error) func(context.Context) error {
	annotate := func(value *string) func(context.Context) error {
		return func(ctx context.Context) error {
			patch := fixture.JSON(landscape.Values{"metadata": landscape.Values{"annotations": map[string]*string{inspect.AnnotationOverride: value}}})
			if err := land.Garden.Client.Patch(ctx, s.Shoot, client.RawPatch(types.MergePatchType, patch)); err != nil || inspect.StageOf(s.Shoot) == inspect.StageHandedOver {
				return err
			}
			return s.SyncCluster(ctx)
		}
	}
	override := admission.Override{Rule: rule, Reason: "to make the damage", Expires: time.Now().Add(time.Hour)}.String()
	return func(ctx context.Context) error {
		return landscape.Steps(ctx, slices.Concat([]func(context.Context) error{annotate(&override)}, steps, []func(context.Context) error{annotate(nil)})...)
	}
}
