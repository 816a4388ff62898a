package realgardenlet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

const pool = "web"

var (
	must  = expect.NoError
	names atomic.Int32
)

func nextName() string { return fmt.Sprint("g", names.Add(1)) }

func do(t *testing.T, steps ...func(context.Context) error) {
	t.Helper()
	must(t, landscape.Steps(t.Context(), steps...))
}

// artifact returns a file that make test-gardenlet LOGS=DIR keeps.
func artifact(t *testing.T, name string) *os.File {
	t.Helper()
	file, err := os.Create(filepath.Join(t.ArtifactDir(), name))
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}

// seeds are two seeds with a real gardenlet, for one test.
type seeds struct {
	*landscape.RealSeeds
	// fault, if set, gets the writes of both gardenlets.
	fault atomic.Pointer[landscape.WriteHook]
	// denials has the webhook's denials of writes by gardenlet and the extension.
	denials landscape.Buffer
	record  record
	log     *os.File
}

func startSeeds(t *testing.T, options landscape.RealSeedOptions) *seeds {
	t.Helper()
	s := &seeds{log: artifact(t, "writes.log")}
	options.Name, options.OnWrite, options.Log = nextName(), s.onWrite, artifact(t, "gardenlet.log")
	var err error
	s.RealSeeds, err = land().StartRealSeeds(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

func (s *seeds) onWrite(ctx context.Context, actor landscape.Actor, write landscape.Request, send func() ([]byte, error)) error {
	logged := func() ([]byte, error) {
		response, err := send()
		s.record.add(actor, write, response, err)
		_, _ = fmt.Fprintln(s.log, time.Now().Format("15:04:05.000"), actor, write.Cluster, write.Verb, write.Resource, write.Subresource, write.Name, err)
		if err != nil && strings.Contains(err.Error(), "denied the request") {
			_, _ = fmt.Fprintln(&s.denials, err)
		}
		return response, err
	}
	if fault := s.fault.Load(); fault != nil && actor == landscape.ActorGardenlet {
		return (*fault)(ctx, actor, write, logged)
	}
	_, _ = logged()
	return nil
}

// fourVMs is a guarded shoot in two zones, at its minimum.
func fourVMs() landscape.ShootOptions {
	return landscape.ShootOptions{Project: landscape.GuardedProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 2, 4, 8)}}
}

// start has gardenlet create a shoot on the source, which runs until the test ends.
func (s *seeds) start(t *testing.T, options landscape.ShootOptions) *landscape.RunningShoot {
	t.Helper()
	shoot, err := s.tryStart(t, options)
	must(t, err)
	return shoot
}

func (s *seeds) tryStart(t *testing.T, options landscape.ShootOptions) (*landscape.RunningShoot, error) {
	options.Name, options.RealSeeds, options.OnWrite = cmp.Or(options.Name, nextName()), s.RealSeeds, s.onWrite
	shoot, err := land().StartShoot(t.Context(), options)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(shoot.Describe())
		}
		must(t, shoot.Stop())
	})
	return shoot, nil
}

func (s *seeds) expectNoDenial(t *testing.T) {
	t.Helper()
	if denials := s.denials.String(); denials != "" {
		t.Fatalf("the webhook has denied:\n%s", denials)
	}
}

func await(t *testing.T, what string, hasHappened func() bool) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		if !hasHappened() {
			return errors.New("timed out waiting for " + what)
		}
		return nil
	}))
}

func expectOn(t *testing.T, shoot *landscape.RunningShoot, want *landscape.Cluster) {
	t.Helper()
	if seed, err := shoot.Seed(t.Context()); err != nil || seed != want {
		t.Fatalf("%s is not on %s: %v", shoot.Key, want.Name, err)
	}
}

var namedRepair = regexp.MustCompile(`kubectl machinestate repair [^\n]*--apply`)

// runNamedCommand waits until the Shoot shows a denial by that rule, and runs the command that it names.
func (s *seeds) runNamedCommand(t *testing.T, shoot *landscape.RunningShoot, w *watcher, rule string) {
	t.Helper()
	must(t, shoot.AwaitError(t.Context(), "denied the request: ["+rule+"]"))
	expect.Count(t, shoot.Cloud.Log().Deleted(), 0)
	command := namedRepair.FindString(s.denials.String())
	if command == "" {
		t.Fatalf("no denial names a repair:\n%s", &s.denials)
	}
	w.repair(command)
}
