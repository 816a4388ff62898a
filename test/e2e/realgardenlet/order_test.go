package realgardenlet

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

func TestFromAManagedSeed(t *testing.T) {
	t.Parallel()
	expectSimulatedOrder(t, true, false)
}

func TestToAManagedSeed(t *testing.T) {
	t.Parallel()
	expectSimulatedOrder(t, false, true)
}

// expectSimulatedOrder migrates a healthy shoot with each gardenlet, and compares their writes.
func expectSimulatedOrder(t *testing.T, managedSource, managedDestination bool) {
	t.Helper()
	s := startSeeds(t, landscape.RealSeedOptions{ManagedSource: managedSource, ManagedDestination: managedDestination})
	simulated := simulate(t, managedSource, managedDestination)
	shoot := s.start(t, fourVMs())
	if managedSource {
		s.letTheBackupWin()
	} else {
		s.record.awaitBackup(t)
	}
	s.record.take()

	s.migrateUnharmed(t, shoot, s.Destination)

	if managedDestination {
		awaitNoShootState(t, shoot)
	}
	if diff := cmp.Diff(normalize(t, s.record.take()), normalize(t, simulated)); diff != "" {
		t.Fatalf("the simulated gardenlet differs from the real one (-real +simulated):\n%s", diff)
	}
}

// letTheBackupWin keeps Migrate from beginning until the destination has written its empty backup. That is nearly
// always first, and a destination that is late takes none.
func (s *seeds) letTheBackupWin() {
	written := make(chan struct{})
	markWritten := sync.OnceFunc(func() { close(written) })
	s.fault.Store(new(landscape.WriteHook(func(ctx context.Context, _ landscape.Actor, write landscape.Request, send func() ([]byte, error)) error {
		if write.Resource == "shoots" {
			select {
			case <-written:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if _, err := send(); err == nil && write.Resource == "shootstates" {
			markWritten()
		}
		return nil
	})))
}

// simulate returns the record of a healthy migration by the simulated gardenlet.
func simulate(t *testing.T, managedSource, managedDestination bool) []string {
	t.Helper()
	var r record
	options := fourVMs()
	options.Name, options.OwnSeeds, options.MCM = nextName(), true, landscape.ModelMCM
	options.UnmanagedSource, options.ManagedDestination = !managedSource, managedDestination
	options.OnWrite = func(_ context.Context, actor landscape.Actor, write landscape.Request, send func() ([]byte, error)) error {
		response, err := send()
		r.add(actor, write, response, err)
		return nil
	}
	shoot, err := land().StartShoot(t.Context(), options)
	must(t, err)
	defer func() { must(t, shoot.Stop()) }()
	// The simulation opens and closes the shoot's address without a write.
	note := func(object, fact string) gardenlet.Hook {
		return func(context.Context) error {
			r.note(object, fact)
			return nil
		}
	}
	shoot.Gardenlet.Before(gardenlet.DeleteAPIServer, note("source kube-apiserver", "deleted"))
	shoot.Gardenlet.Before(gardenlet.DeployAPIServer, note("destination kube-apiserver", "exists"))
	if !managedSource {
		r.awaitBackup(t)
	}
	// A save in the same second as the backup would have its timestamp.
	time.Sleep(time.Second)
	r.take()
	do(t, shoot.Migrate)
	return r.take()
}

var (
	timestamp = regexp.MustCompile(`, written at .*`)
	// emptying matches the writes that Gardener's flow does not order, except that the Worker goes before the API server.
	emptying = regexp.MustCompile(`^source (workers|machines|machinesets|machinedeployments|kube-apiserver): `)
)

// normalize gives one order to the writes that race in Gardener, after it has checked what is certain about them.
func normalize(t *testing.T, changes []string) []string {
	t.Helper()
	for i := range changes {
		changes[i] = timestamp.ReplaceAllString(changes[i], "")
	}
	saved := slices.Index(changes, "garden shootstates: with machines true, by gardenlet")
	worker := slices.Index(changes, "source workers: deleted")
	if saved < 0 || worker < 0 || slices.Index(changes, "source kube-apiserver: deleted") < worker {
		t.Fatalf("want a save, and the Worker deleted before the API server: %q", changes)
	}
	end := saved + 1
	for end < len(changes) && emptying.MatchString(changes[end]) {
		end++
	}
	slices.Sort(changes[saved+1 : end])
	return changes
}
