package validate

import (
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// The timeouts that Gardener gives machine-controller-manager. They apply to a Machine that does not set its own.
const (
	defaultHealthTimeout  = 10 * time.Minute
	defaultInPlaceTimeout = 20 * time.Minute
	defaultDrainTimeout   = 2 * time.Hour
)

func configOf(m *inspect.LiveMachine) machinev1alpha1.MachineConfiguration {
	return ptr.Deref(m.Spec.MachineConfiguration, machinev1alpha1.MachineConfiguration{})
}

func timeout(own *metav1.Duration, fallback time.Duration) time.Duration {
	return ptr.Deref(own, metav1.Duration{Duration: fallback}).Duration
}

// overdue reports whether a timeout has passed and machine-controller-manager has had time to notice.
func (s *subject) overdue(since metav1.Time, timeout time.Duration) bool {
	const recheck = time.Minute
	return !since.IsZero() && s.Now.Sub(since.Time) > timeout+recheck
}
