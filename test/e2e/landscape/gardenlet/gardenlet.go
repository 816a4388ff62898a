// Package gardenlet simulates the gardenlets of one shoot's seeds. It runs the steps that concern machines in
// the real order, and calls Gardener's components. A migration takes seconds, and a test can stop it before each step.
package gardenlet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pollInterval = 200 * time.Millisecond
	// maxBackoff is short, so that a test does not wait long for the attempt after a repair.
	maxBackoff   = 2 * time.Second
	reachTimeout = 4 * time.Minute
)

// Seed is what gardenlet needs of a seed.
type Seed struct {
	Client client.Client
	// MCMRunning reports whether the shoot's machine-controller-manager has a process there.
	MCMRunning func() bool
	// FinalizeNamespace empties and removes a namespace that is being deleted.
	FinalizeNamespace func(ctx context.Context, name string) error
	// IsManaged makes it a ManagedSeed, whose gardenlet takes no backups and deletes the ShootState after a restore.
	IsManaged bool
}

// APIServer is the shoot's API server, as its users see it.
type APIServer interface {
	SetReachable(bool)
	URL() string
}

// Config configures a Gardenlet.
type Config struct {
	Shoot     client.ObjectKey
	Garden    client.Client
	Seeds     map[string]Seed
	APIServer APIServer
	// ClusterIdentity is that of the shoot's cluster.
	ClusterIdentity string
	// NamespaceLabels are set on the control plane namespace.
	NamespaceLabels map[string]string
	// ProgressPeriod is the least time between two reports of progress. Gardener uses 5 seconds, and 0 reports each step.
	ProgressPeriod time.Duration
	// Shuffle is the seed number for the order of the writes that Gardener sends at once.
	Shuffle uint64
	Log     logr.Logger
}

// Gardenlet reconciles, backs up, migrates and restores one shoot. It does not reconcile periodically, and does
// not delete the shoot.
type Gardenlet struct {
	config Config
	hooks  hooks
	random *rand.Rand
	giveUp atomic.Bool
	isBusy atomic.Bool
	// interruptAfter lists the Machines that the next DeleteMachines step deletes before it fails.
	interruptAfter atomic.Pointer[[]string]
}

// New returns a Gardenlet that does nothing until Run.
func New(config Config) *Gardenlet {
	config.Garden = AsAuthor(config.Garden)
	return &Gardenlet{config: config, hooks: hooks{byStep: map[Step][]*Hook{}}, random: rand.New(rand.NewPCG(config.Shuffle, 0))}
}

// GiveUp makes the next failed attempt the last, as if the 12 hours of retries were over. The operation is
// then Failed until the Shoot is annotated with gardener.cloud/operation=retry.
func (g *Gardenlet) GiveUp() { g.giveUp.Store(true) }

// Run aborts an operation that an earlier Run has left, and then makes attempts whenever the shoot needs one, until ctx ends.
func (g *Gardenlet) Run(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		shoot, err := g.readShoot(ctx)
		return err == nil && AbortOperation(ctx, g.config.Garden, shoot) == nil, nil
	})
	var backoff time.Duration
	backups := &backups{config: &g.config}
	for {
		delay := pollInterval
		if err := g.reconcile(ctx, backups); err != nil {
			g.config.Log.Info("Attempt failed", "reason", err.Error())
			backoff = min(2*backoff+50*time.Millisecond, maxBackoff)
			delay = backoff
		} else {
			backoff = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (g *Gardenlet) readShoot(ctx context.Context) (*gardencorev1beta1.Shoot, error) {
	shoot := &gardencorev1beta1.Shoot{}
	// gardener-apiserver runs in this process, and its etcd client reports a cancelled read on the terminal.
	return shoot, g.config.Garden.Get(context.WithoutCancel(ctx), g.config.Shoot, shoot)
}

func (g *Gardenlet) reconcile(ctx context.Context, backups *backups) error {
	shoot, err := g.readShoot(ctx)
	if err != nil {
		return err
	}
	// The backups have a controller of their own, so a failed one delays nothing.
	if err := backups.runIfDue(ctx, shoot); err != nil {
		g.config.Log.Info("Backup failed", "reason", err.Error())
	}
	if !needsAttempt(shoot) {
		return nil
	}
	if v1beta1helper.ShouldPrepareShootForMigration(shoot) {
		ready := v1beta1helper.GetCondition(shoot.Status.Constraints, gardencorev1beta1.ShootReadyForMigration)
		if ready == nil || ready.Status != gardencorev1beta1.ConditionTrue {
			return errors.New("the shoot is not ReadyForMigration")
		}
	}
	seedName := gardenerutils.GetResponsibleSeedName(shoot.Spec.SeedName, shoot.Status.SeedName)
	seed, ok := g.config.Seeds[seedName]
	if !ok {
		return fmt.Errorf("seed %q has no gardenlet", seedName)
	}
	a, err := g.newAttempt(ctx, shoot, seedName, seed)
	if err != nil {
		return err
	}
	g.isBusy.Store(true)
	defer g.isBusy.Store(false)
	return a.run(ctx)
}

// IsBusy reports whether an attempt runs. One that has reported success can still fail at its last write.
func (g *Gardenlet) IsBusy() bool { return g.isBusy.Load() }

// needsAttempt relies on gardener-apiserver, which raises the generation for a binding, for the hand-over
// and for the operation annotations.
func needsAttempt(shoot *gardencorev1beta1.Shoot) bool {
	last := shoot.Status.LastOperation
	if last == nil || shoot.Generation != shoot.Status.ObservedGeneration {
		return true
	}
	return last.State != gardencorev1beta1.LastOperationStateSucceeded && last.State != gardencorev1beta1.LastOperationStateFailed
}

// AsAuthor returns a client that writes as gardenlet does: the API server takes the field manager from the program's name.
func AsAuthor(c client.Client) client.Client { return client.WithFieldOwner(c, "gardenlet") }
