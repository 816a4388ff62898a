// Package mcm runs machine-controller-manager, or a model of it, while its Deployment has replicas. It replaces
// a seed's kubelet.
package mcm

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// restartPeriod is the longest time until a crashed process is restarted.
const restartPeriod = 5 * time.Second

// Runner runs the machine-controller-manager of one control plane namespace in one seed.
type Runner struct {
	Client client.Client
	// Run is the controller. It returns when its context has ended, or when it has crashed.
	Run func(context.Context) error
	Log io.Writer
	// WritesStatus is for a seed without a Deployment controller.
	WritesStatus bool

	mutex   sync.Mutex
	process *process
}

// AddToManager watches the Deployments in the manager's cache. Call Stop after the manager has ended.
func (r *Runner) AddToManager(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).For(&appsv1.Deployment{}).Complete(r)
}

// Reconcile implements reconcile.Reconciler. Any number of replicas is one process, since only the leader acts.
func (r *Runner) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if request.Name != v1beta1constants.DeploymentNameMachineControllerManager {
		return reconcile.Result{}, nil
	}
	deployment := &appsv1.Deployment{}
	err := r.Client.Get(ctx, request.NamespacedName, deployment)
	if apierrors.IsNotFound(err) {
		r.Stop()
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	replicas := ptr.Deref(deployment.Spec.Replicas, 1)
	if replicas == 0 {
		r.Stop()
	} else {
		r.start(ctx)
	}
	if r.WritesStatus {
		err = reportReplicas(ctx, r.Client, deployment, replicas)
	}
	return reconcile.Result{RequeueAfter: restartPeriod}, err
}

// Running reports whether the process is alive.
func (r *Runner) Running() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.process.running()
}

// Stop ends the process, and waits for its exit.
func (r *Runner) Stop() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.process.running() {
		r.process.kill()
		<-r.process.exited
	}
}

func (r *Runner) start(ctx context.Context) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.process.running() {
		return
	}
	ctx, kill := context.WithCancel(context.WithoutCancel(ctx))
	started := &process{kill: kill, exited: make(chan struct{})}
	go func() {
		defer close(started.exited)
		defer kill()
		_, _ = fmt.Fprintf(r.Log, "machine-controller-manager has exited: %v\n", r.Run(ctx))
	}()
	r.process = started
}

type process struct {
	kill   func()
	exited chan struct{}
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}
