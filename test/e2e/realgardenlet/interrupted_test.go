package realgardenlet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// interruptDeletion binds a shoot, and runs instead in place of gardenlet's writes to one Machine, and to those of its
// owners whose resources are named. It returns when the other Machines are gone.
func (s *seeds) interruptDeletion(t *testing.T, shoot *landscape.RunningShoot, instead func(context.Context) error, owners ...string) {
	t.Helper()
	kept := shoot.Cloud.Machines()[0]
	s.fault.Store(new(landscape.WriteHook(func(ctx context.Context, _ landscape.Actor, write landscape.Request, send func() ([]byte, error)) error {
		if (write.Resource == "machines" || slices.Contains(owners, write.Resource)) && strings.HasPrefix(kept, write.Name) {
			return instead(ctx)
		}
		_, _ = send()
		return nil
	})))
	do(t, shoot.Bind)
	await(t, "one Machine that is left", func() bool {
		machines, _ := shoot.Machines(t.Context())
		deployments, _ := shoot.Deployments(t.Context())
		// The garbage collector deletes a Machine without an owner, and its finalizer keeps it.
		return len(machines) == 1 && (machines[0].DeletionTimestamp != nil) == (len(owners) == 0) && len(deployments) == min(len(owners), 1)
	})
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// expectDeniedRetry has a deletion leave a deployment with one of its machines, which is all that the retry would save.
func expectDeniedRetry(t *testing.T, instead func(context.Context) error, retry func(*seeds, *landscape.RunningShoot)) {
	t.Helper()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	f := expect.Follow(t, shoot)
	w := watch(t, shoot, validate.Go)
	interrupt := sync.OnceFunc(func() { w.accept(validate.Go, validate.Wait, validate.Stop) })

	s.interruptDeletion(t, shoot, func(ctx context.Context) error {
		interrupt()
		return instead(ctx)
	}, "machinesets", "machinedeployments")
	w.accept(validate.Wait, validate.Stop)
	retry(s, shoot)
	s.runNamedCommand(t, shoot, w, validate.IncompleteState)

	f.AwaitMessage(t, "kubectl machinestate repair")
	f.Result(t, verify.OK)
	expect.Count(t, f.Logged(), 0)
}

func TestGardenletIsKilledWhileItDeletesTheMachines(t *testing.T) {
	t.Parallel()
	expectDeniedRetry(t, hang, func(s *seeds, _ *landscape.RunningShoot) {
		s.fault.Store(nil)
		s.Restart(s.Source)
	})
}

// The rest of the attempt goes on, so the migration waits for repair without the shoot's API server.
func TestDeletionOfTheMachinesFails(t *testing.T) {
	t.Parallel()
	expectDeniedRetry(t, func(context.Context) error { return errors.New("injected failure") }, func(s *seeds, shoot *landscape.RunningShoot) {
		must(t, shoot.AwaitError(t.Context(), "denied the request"))
		s.fault.Store(nil)
		expect.Text(t, expect.Plugin(t, shoot, 2, "diff", "nodes", "shootstate"), "Nodes")
	})
}

// Without a deployment the retry finds nothing to save, and keeps the state.
func TestGardenletIsKilledBeforeItDeletesTheLastMachine(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	s.expectUnharmed(t, shoot, s.Destination, func() {
		s.interruptDeletion(t, shoot, hang)
		s.fault.Store(nil)
		s.Restart(s.Source)
	})
}

// A restart turns Processing into Aborted, and the operation begins again.
func TestGardenletIsKilledInEachOperation(t *testing.T) {
	t.Parallel()
	s := startSeeds(t, landscape.RealSeedOptions{})
	shoot := s.start(t, fourVMs())
	restarts := map[string]func(){
		s.Source.Name:      sync.OnceFunc(func() { s.Restart(s.Source) }),
		s.Destination.Name: sync.OnceFunc(func() { s.Restart(s.Destination) }),
	}
	s.fault.Store(new(landscape.WriteHook(func(_ context.Context, _ landscape.Actor, write landscape.Request, send func() ([]byte, error)) error {
		_, _ = send()
		if write.Resource == "workers" && (write.Cluster == s.Source.Name || write.Subresource == "status") {
			restarts[write.Cluster]()
		}
		return nil
	})))

	s.migrateUnharmed(t, shoot, s.Destination)

	expect.Text(t, strings.Join(s.record.take(), "\n"), "Migrate Aborted", "Restore Aborted")
}
