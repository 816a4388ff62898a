package hold

import (
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// dependency-watchdog does not scale a Deployment with the first annotation. It sets the second while it keeps one
// down, and removes that when it sees the first.
const (
	annotationIgnoreScaling = "dependency-watchdog.gardener.cloud/ignore-scaling"
	annotationMeltdown      = "dependency-watchdog.gardener.cloud/meltdown-protection-active"
)

// mark is the value of inspect.KeyRepair on the Deployment of machine-controller-manager.
type mark struct {
	// Replicas is the most that anyone has asked for, before or during the hold.
	Replicas int32 `json:"replicas"`
	// IgnoreScaling and Meltdown are the annotations from before the hold.
	IgnoreScaling *string `json:"ignoreScaling,omitempty"`
	Meltdown      *string `json:"meltdown,omitempty"`
	// Holder is the run that holds it, or empty if that has ended. It counts Beat up while it lives.
	Holder string `json:"holder,omitempty"`
	Beat   int    `json:"beat,omitempty"`
}

// markOf returns the Deployment's mark or, if it has none, the mark that a hold would begin with.
func markOf(deployment *appsv1.Deployment) (m mark, isMarked bool, err error) {
	annotation := func(key string) *string {
		if value, ok := deployment.Annotations[key]; ok {
			return &value
		}
		return nil
	}
	value, isMarked := deployment.Annotations[inspect.KeyRepair]
	if !isMarked {
		m.IgnoreScaling = annotation(annotationIgnoreScaling)
	} else if err := json.Unmarshal([]byte(value), &m); err != nil {
		return m, true, fmt.Errorf("its annotation %s has been edited, so remove that: %w", inspect.KeyRepair, err)
	}
	if meltdown := annotation(annotationMeltdown); meltdown != nil {
		m.Meltdown = meltdown
	}
	m.Replicas = max(m.Replicas, replicasOf(deployment))
	return m, isMarked, nil
}

func replicasOf(deployment *appsv1.Deployment) int32 { return ptr.Deref(deployment.Spec.Replicas, 1) }

// beat changes for as long as the holder lives.
func (m mark) beat() string { return fmt.Sprint(m.Holder, " ", m.Beat) }

// held returns the annotations of a Deployment with this mark.
func (m mark) held() map[string]*string {
	value, _ := json.Marshal(m)
	return map[string]*string{inspect.KeyRepair: new(string(value)), annotationIgnoreScaling: new("true")}
}

// released returns the annotations from before the hold.
func (m mark) released() map[string]*string {
	annotations := map[string]*string{inspect.KeyRepair: nil, annotationIgnoreScaling: m.IgnoreScaling}
	if m.Replicas == 0 {
		annotations[annotationMeltdown] = m.Meltdown
	}
	return annotations
}

// controllerPatch is a merge patch for the Deployment or its scale. A nil annotation is removed.
type controllerPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
}

// patchFor returns a patch that fails with a conflict if the Deployment has changed since it was read.
func patchFor(deployment *appsv1.Deployment, replicas int32, annotations map[string]*string) []byte {
	var patch controllerPatch
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = deployment.ResourceVersion, annotations
	patch.Spec.Replicas = replicas
	body, _ := json.Marshal(patch)
	return body
}
