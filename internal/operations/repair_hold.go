package operations

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// dependency-watchdog does not scale a Deployment with the first annotation, and sets the second while it keeps one down.
	annotationIgnoreScaling = "dependency-watchdog.gardener.cloud/ignore-scaling"
	annotationMeltdown      = "dependency-watchdog.gardener.cloud/meltdown-protection-active"

	// holdInterval is far shorter than the 1.2 seconds from the controller's start to its first deletion.
	holdInterval = 200 * time.Millisecond
	// stopTimeout bounds the wait for the pod, because the VMs have no Machines meanwhile.
	stopTimeout = 10 * time.Second
	// exitTime is for a pod that is no longer counted, but has yet to get its signal. It would delete the new
	// Machines as surplus.
	exitTime = time.Second
)

var errStartDenied = errors.New("machine-controller-manager is released, but may not start")

// controllerHold keeps machine-controller-manager stopped. Every retry of gardenlet and of the extension starts it.
type controllerHold struct {
	seed        *kube.Client
	ref         kube.Ref
	stopKeeping func()
}

// beforeHold is the value of the hold's annotation.
type beforeHold struct {
	Replicas      int32   `json:"replicas"`
	IgnoreScaling *string `json:"ignoreScaling,omitempty"`
}

// controllerPatch is a merge patch. A nil annotation is removed.
type controllerPatch struct {
	Metadata struct {
		Annotations map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
}

func newControllerHold(seed *kube.Client, namespace string) *controllerHold {
	return &controllerHold{seed: seed, ref: kube.Deployments.Named(namespace, v1beta1constants.DeploymentNameMachineControllerManager), stopKeeping: func() {}}
}

func (h *controllerHold) read(ctx context.Context) (*appsv1.Deployment, error) {
	return kube.Read(ctx, h.seed, h.ref, apijson.Parse[appsv1.Deployment])
}

func (h *controllerHold) scale(ctx context.Context, replicas int32, annotations map[string]*string) error {
	var patch controllerPatch
	patch.Metadata.Annotations = annotations
	patch.Spec.Replicas = replicas
	body, err := json.Marshal(patch)
	if err == nil {
		_, err = h.seed.MergePatch(ctx, h.ref, body)
	}
	return err
}

// stop scales the controller to 0, keeps it there until stopKeeping, and waits for its pod to end.
func (h *controllerHold) stop(ctx context.Context, c clock.Clock) error {
	deployment, err := h.read(ctx)
	if deployment == nil {
		return err
	}
	annotations := map[string]*string{annotationIgnoreScaling: new("true")}
	if !metav1.HasAnnotation(deployment.ObjectMeta, inspect.KeyRepair) {
		before := beforeHold{Replicas: ptr.Deref(deployment.Spec.Replicas, 1)}
		if value, ok := deployment.Annotations[annotationIgnoreScaling]; ok {
			before.IgnoreScaling = &value
		}
		mark, _ := json.Marshal(before)
		annotations[inspect.KeyRepair] = new(string(mark))
	}
	if err := h.scale(ctx, 0, annotations); err != nil {
		return err
	}
	h.keep(ctx)

	if ptr.Deref(deployment.Spec.Replicas, 1) == 0 && !hasPods(deployment) {
		return nil
	}
	for end := c.Now().Add(stopTimeout); hasPods(deployment) && c.Now().Before(end); {
		if err := sleep(ctx, c, holdInterval/2); err != nil {
			return err
		}
		if deployment, err = h.read(ctx); deployment == nil {
			return err
		}
	}
	return sleep(ctx, c, exitTime)
}

func hasPods(deployment *appsv1.Deployment) bool {
	return deployment.Status.Replicas+ptr.Deref(deployment.Status.TerminatingReplicas, 0) > 0
}

func (h *controllerHold) keep(ctx context.Context) {
	stopped := make(chan struct{})
	var keeper sync.WaitGroup
	// A request is not cancelled when the keeper stops, so that it cannot arrive after the release.
	keeper.Go(func() {
		wait.Until(func() {
			ctx, cancel := context.WithTimeout(ctx, stopTimeout)
			defer cancel()
			// The next try follows at once, and the next plan shows what the controller has done.
			_ = h.scale(ctx, 0, nil)
		}, holdInterval, stopped)
	})
	h.stopKeeping = sync.OnceFunc(func() {
		close(stopped)
		keeper.Wait()
	})
}

// release puts the Deployment back as it was before the hold. With start, it also starts a controller that was
// stopped, unless dependency-watchdog keeps it down.
func (h *controllerHold) release(ctx context.Context, start bool) error {
	h.stopKeeping()
	deployment, err := h.read(ctx)
	if deployment == nil || !metav1.HasAnnotation(deployment.ObjectMeta, inspect.KeyRepair) {
		return err
	}
	var before beforeHold
	if err := json.Unmarshal([]byte(deployment.Annotations[inspect.KeyRepair]), &before); err != nil {
		return fmt.Errorf("the annotation %s of machine-controller-manager has been edited: remove it, and scale the Deployment yourself: %w", inspect.KeyRepair, err)
	}
	if start && !metav1.HasAnnotation(deployment.ObjectMeta, annotationMeltdown) {
		before.Replicas = max(before.Replicas, 1)
	}
	annotations := map[string]*string{inspect.KeyRepair: nil, annotationIgnoreScaling: before.IgnoreScaling}
	err = h.scale(ctx, before.Replicas, annotations)
	// The mark would hide the reason for which the gate denies the start.
	if kube.IsRefusal(err) && h.scale(ctx, 0, annotations) == nil {
		return fmt.Errorf("%w: %w", errStartDenied, err)
	}
	return err
}
