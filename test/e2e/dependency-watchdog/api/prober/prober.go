// Package prober stands in for the API of dependency-watchdog's prober.
package prober

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MeltdownProtectionActive is on a Deployment that the prober has stopped. It is the only name here that a shoot's flows use.
const MeltdownProtectionActive = "dependency-watchdog.gardener.cloud/meltdown-protection-active"

// Config is never filled: only the seed's flow deploys the prober.
type Config struct{}

// DependentResourceInfo names a Deployment that the prober scales.
type DependentResourceInfo struct {
	Ref                        *autoscalingv1.CrossVersionObjectReference
	Optional                   bool
	ScaleUpInfo, ScaleDownInfo *ScaleInfo
}

// ScaleInfo says when.
type ScaleInfo struct {
	Level        int
	InitialDelay *metav1.Duration
}
