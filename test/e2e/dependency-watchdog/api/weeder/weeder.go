// Package weeder stands in for the API of dependency-watchdog's weeder.
package weeder

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Config is never filled: only the seed's flow deploys the weeder.
type Config struct{}

// DependantSelectors selects the Pods that the weeder restarts.
type DependantSelectors struct {
	PodSelectors []*metav1.LabelSelector
}
