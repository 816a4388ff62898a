package cli_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// stream is an output that calls a function after each write.
type stream struct {
	mutex   sync.Mutex
	text    bytes.Buffer
	onWrite func(all string)
}

func (s *stream) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.text.Write(data)
	if s.onWrite != nil && len(data) > 0 {
		s.onWrite(s.text.String())
	}
	return len(data), nil
}

// session runs the plugin on a landscape in memory.
type session struct {
	*fakeapi.Landscape
	t *testing.T
	// onOutput and onMessage are called when the plugin has written to standard output and to standard error.
	onOutput, onMessage func(all string)
	// usesServerTime leaves out --now.
	usesServerTime bool
}

func newSession(t *testing.T, worlds ...*fixture.World) *session {
	return &session{Landscape: fakeapi.New(t, worlds...), t: t}
}

func (s *session) run(ctx context.Context, code int, line string) (stdout, stderr string) {
	s.t.Helper()
	kubeconfig := filepath.Join(s.t.TempDir(), "config")
	if err := clientcmd.WriteToFile(*s.Kubeconfig, kubeconfig); err != nil {
		s.t.Fatal(err)
	}
	// This ends a command that waits for something that never comes.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	out, errOut := &stream{onWrite: s.onOutput}, &stream{onWrite: s.onMessage}
	args := append(strings.Fields(line), "--kubeconfig", kubeconfig)
	if !s.usesServerTime {
		args = append(args, "--now", fixture.Now.Format(time.RFC3339))
	}
	got := cli.Run(ctx, args, genericiooptions.IOStreams{Out: out, ErrOut: errOut})
	stdout, stderr = out.text.String(), errOut.text.String()
	if got != code || fixture.Leaks(stdout+stderr) {
		s.t.Fatalf("%s: want exit code %d and no secret, got %d:\n%s%s", line, code, got, stdout, stderr)
	}
	return stdout, stderr
}

// watch runs get -w, takes the next step after each output, and interrupts it after the last.
func (s *session) watch(line string, steps ...func()) (stdout, stderr string) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	steps = append(steps, cancel)
	s.onOutput = func(string) {
		steps[0]()
		steps = steps[min(1, len(steps)-1):]
	}
	s.onMessage = s.onOutput
	return s.run(ctx, 0, line)
}

func expectMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		t.Errorf("want %s in:\n%s", pattern, text)
	}
}

func devShoot(name string) *fixture.World {
	return fixture.NewShoot("dev", name, fixture.Small, fixture.Now)
}

func TestWatchPrintsWhatChanges(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New(), devShoot("blog"))
	stdout, stderr := s.watch("get -A -w -o long",
		func() { s.Set(fixture.New().Pend(), devShoot("blog")) },
		func() {
			s.Garden.Intercept(func(fakeapi.Request) *apierrors.StatusError { return apierrors.NewResourceExpired("compacted") })
		},
		func() {
			s.Set(fixture.New().Pend())
			s.Garden.Intercept(nil)
		},
	)
	expectMatch(t, stdout, `\ANAMESPACE .*\n.* blog +idle .*\n.* shop +idle .*\n.* shop +pending .* seed-b .*\n.* blog .*\(gone\)\n\z`)
	expectMatch(t, stderr, `\Awarning: cannot list shoots.*\n\z`)
}

func TestWatchOfMachinesAndOfData(t *testing.T) {
	t.Parallel()
	changed := fixture.New()
	changed.SetPhase(changed.Machines[0], machinev1alpha1.MachineUnknown, 0)
	s := newSession(t, fixture.New())
	stdout, _ := s.watch("get garden-dev/shop -w -o wide --no-headers", func() { s.Set(changed) })
	expectMatch(t, stdout, `\A(.* Running .*\n){12}.* Unknown .*\n\z`)

	s = newSession(t, fixture.New(), devShoot("blog"))
	stdout, _ = s.watch("get -A -w -o jsonpath={.items[*].name},", func() { s.Set(changed, devShoot("blog")) })
	expectMatch(t, stdout, `\Ablog shop,shop,\z`)
}

func TestWatchDoesNotTakeAFailedReadForALoss(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New())
	stdout, stderr := s.watch("get garden-dev/shop --seed seed-a -w -o wide --no-headers",
		func() { s.Source.Forbid("machines") },
		func() {
			w := fixture.New().Arrive().EndRestore()
			w.Machines = w.Machines[1:]
			s.Set(w)
		},
	)
	expectMatch(t, stdout, `\A(.* Running +\S+ +\S+\n){12}.*\(gone\)\n\z`)
	expectMatch(t, stderr, `\Awarning: forbidden: .*\n\z`)
}

func reconciling() *fixture.World {
	return fixture.New().SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateProcessing)
}

func TestCheckDoesNotLoseSightOfAShootThatItWaitsFor(t *testing.T) {
	t.Parallel()
	s := newSession(t, reconciling(), devShoot("blog"))
	s.onMessage = func(string) { s.Set(fixture.New().HandOver().SetSaved(nil), devShoot("blog")) }
	_, stderr := s.run(t.Context(), 2, "check --seed seed-a --wait")
	expectMatch(t, stderr, `garden-dev/shop was deleted or has left the selection`)

	s = newSession(t, reconciling(), devShoot("blog"))
	s.onMessage = func(string) {
		s.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
			if r.Resource == "shoots" && r.Name == "shop" {
				return apierrors.NewResourceExpired("compacted")
			}
			return nil
		})
	}
	stdout, stderr := s.run(t.Context(), 2, "check shop blog -n garden-dev --wait --timeout 5s")
	expectMatch(t, stdout, `^WAIT: 2 shoots`)
	expectMatch(t, stderr, `compacted\n.*timed out`)
}

func TestRepairGoesOnWithoutWhatItDoesNotNeed(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().SetWorkerState(fixture.Foreign))
	s.Garden.Forbid("seeds")
	s.Source.Forbid("deployments")
	stdout, _ := s.run(t.Context(), 2, "repair garden-dev/shop --apply --backup-dir "+t.TempDir())
	expectMatch(t, stdout, `^Repaired\.$`)
}

func TestRepairFollowsANamedShootOffItsSeed(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().SetWorkerState(fixture.Foreign))
	hasMoved := false
	s.onOutput = func(all string) {
		if !hasMoved && strings.Contains(all, "Done: ") {
			hasMoved = true
			s.Set(fixture.New().Arrive().EndRestore())
		}
	}
	stdout, _ := s.run(t.Context(), 0, "repair shop --seed seed-a --apply --backup-dir "+t.TempDir())
	if !hasMoved {
		t.Fatalf("the shoot has not moved, because no write was reported:\n%s", stdout)
	}
	expectMatch(t, stdout, `^Repaired\.$`)
	requests := s.Destination.Requests()
	if !slices.ContainsFunc(requests, func(r fakeapi.Request) bool { return r.Resource == "machines" }) ||
		slices.ContainsFunc(requests, func(r fakeapi.Request) bool { return r.Method != http.MethodGet }) {
		t.Errorf("want a read of the Machines in the new seed, and no write, got %+v", requests)
	}
}

func TestCheckWaitsOutTheVerdictWait(t *testing.T) {
	t.Parallel()
	s := newSession(t, reconciling())
	stdout, stderr := s.run(t.Context(), 2, "check garden-dev/shop --wait --timeout 100ms")
	expectMatch(t, stdout, `^WAIT: `)
	expectMatch(t, stderr, `timed out after 100ms, with 1 shoot still waiting`)

	s.onMessage = func(string) { s.Set(fixture.New()) }
	stdout, stderr = s.run(t.Context(), 0, "check garden-dev/shop --wait")
	expectMatch(t, stdout, `^GO: `)
	expectMatch(t, stderr, `waiting for shop: shoot-not-settled`)

	s.Set(reconciling().SetWorkerState(fixture.Foreign))
	if _, stderr = s.run(t.Context(), 1, "check garden-dev/shop --wait"); stderr != "" {
		t.Errorf("it has waited for a shoot with the verdict stop: %s", stderr)
	}
}

func TestRepairClearsTheDuplicatesOfAFleet(t *testing.T) {
	t.Parallel()
	worlds := []*fixture.World{devShoot("a"), devShoot("b").SetWorkerState(fixture.Foreign), devShoot("c").SetWorkerState(fixture.Foreign), devShoot("d").SetWorkerState(fixture.Foreign)}
	for _, w := range worlds[:3] {
		w.Shoot.Labels = map[string]string{"wave": "1"}
	}
	s := newSession(t, worlds...)
	stdout, _ := s.run(t.Context(), 1, "repair --seed seed-a")
	expectMatch(t, stdout, `^4 shoots: 3 with something to do, 1 with nothing to repair\.\n\z`)
	if slices.ContainsFunc(s.Source.Requests(), func(r fakeapi.Request) bool { return r.Method != http.MethodGet }) {
		t.Error("the plan has written")
	}

	// A shoot that fails does not stop the others.
	s.Source.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Method == http.MethodPatch && r.Name == "b" {
			return apierrors.NewBadRequest("refused")
		}
		return nil
	})
	apply := "repair -n garden-dev -l wave=1 --apply --backup-dir " + t.TempDir()
	stdout, stderr := s.run(t.Context(), 2, apply)
	expectMatch(t, stdout, `^3 shoots: 1 with an error, 1 repaired, 1 with nothing to repair\.$`)
	expectMatch(t, stderr, `^error: garden-dev/b: `)
	s.Source.Intercept(nil)
	s.run(t.Context(), 0, apply)
	stdout, _ = s.run(t.Context(), 1, "check -A -o name")
	expectMatch(t, stdout, `\Agarden-dev/a\ngarden-dev/b\ngarden-dev/c\n\z`)

	_, stderr = s.run(t.Context(), 2, "repair --seed seed-a --discard-missing")
	expectMatch(t, stderr, `about one shoot`)
}

func TestVerboseLogsRequestsAndNoSecret(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().Save())
	garden := s.Kubeconfig.Clusters["garden"]
	garden.Server = strings.Replace(garden.Server, "//", "//me:"+fixture.Canary+"@", 1)
	for _, flag := range []string{"-v", "-v=6", "-v 6", "-v6", "--v=10"} {
		stdout, stderr := s.run(t.Context(), 0, "get "+flag+" garden-dev/shop -o json --token "+fixture.Canary)
		expectMatch(t, stdout, `\A\{`)
		expectMatch(t, stderr, `\A(\S+ GET http://\S+ \d{3} [A-Za-z ]+ in \d+ milliseconds\n)+\z`)
		expectMatch(t, stderr, `/shootstates/shop\S* 200 OK`)
		expectMatch(t, stderr, regexp.QuoteMeta(s.Source.URL)+`\S+/machines\?`)
	}
	if _, stderr := s.run(t.Context(), 0, "get -v=5 garden-dev/shop"); stderr != "" {
		t.Errorf("level 5 has logged: %s", stderr)
	}
	var stdout bytes.Buffer
	if code := cli.Run(t.Context(), []string{"-v"}, genericiooptions.IOStreams{Out: &stdout, ErrOut: &stdout}); code != 0 {
		t.Errorf("-v alone has exit code %d", code)
	}
	expectMatch(t, stdout.String(), `\A.* version .+\n\z`)
}

func TestSeedsFromTheEnvironment(t *testing.T) {
	stillInSource := fixture.New().Migrate().Save()
	stillInSource.Worker, stillInSource.Controller = nil, fixture.New().Controller
	s := newSession(t, stillInSource)
	seedConfig := filepath.Join(t.TempDir(), "seed")
	s.Kubeconfig.CurrentContext = fixture.Source
	if err := clientcmd.WriteToFile(*s.Kubeconfig, seedConfig); err != nil {
		t.Fatal(err)
	}
	s.Kubeconfig.CurrentContext = "garden"
	s.SetContext("one", s.Source)
	s.SetContext(fixture.Source, s.Destination)
	s.run(t.Context(), 2, "get garden-dev/shop")

	t.Setenv("MACHINESTATE_SEED_CONTEXTS", "seed-b=seed-b, seed-a = one, ")
	stdout, _ := s.run(t.Context(), 1, "check garden-dev/shop")
	expectMatch(t, stdout, `kubectl scale .* --context one$`)
	for _, flag := range []string{"seed-a=seed-b", "seed-b"} {
		_, stderr := s.run(t.Context(), 2, "get garden-dev/shop --seed-context "+flag)
		expectMatch(t, stderr, `context "seed-b" is not seed seed-a`)
	}

	t.Setenv("MACHINESTATE_SEED_CONTEXTS", "one")
	_, stderr := s.run(t.Context(), 2, "get garden-dev/shop")
	expectMatch(t, stderr, `entry 1 of MACHINESTATE_SEED_CONTEXTS is not SEED=VALUE`)

	t.Setenv("MACHINESTATE_SEED_CONTEXTS", "")
	t.Setenv("HOME", filepath.Dir(seedConfig))
	t.Setenv("MACHINESTATE_SEED_KUBECONFIGS", "seed-a=~/seed")
	s.run(t.Context(), 0, "get garden-dev/shop")
}

// These are the promises of docs/access.md.
func TestExitCodeOfAForbiddenRead(t *testing.T) {
	t.Parallel()
	export := filepath.Join(t.TempDir(), "export.json")
	if err := os.WriteFile(export, fixture.JSON(fixture.New().Export()), 0o600); err != nil {
		t.Fatal(err)
	}
	const everyVerb = "shoots seeds clusters workers machinedeployments machinesets machines "
	for verb, required := range map[string]string{
		"get":                                    everyVerb + "shootstates",
		"diff":                                   everyVerb + "shootstates",
		"check":                                  everyVerb + "shootstates deployments",
		"check --to seed-b":                      everyVerb + "shootstates deployments",
		"repair":                                 everyVerb + "shootstates deployments",
		"migrate --to seed-b --ignore unguarded": everyVerb + "shootstates deployments",
		"verify --against " + export:             everyVerb + "deployments",
	} {
		for resource := range strings.FieldsSeq(everyVerb + "shootstates deployments secrets infrastructures bastions managedseeds configmaps") {
			s := newSession(t, fixture.New().Save())
			s.Garden.Forbid(resource)
			s.Source.Forbid(resource)
			if !slices.Contains(strings.Fields(required), resource) {
				s.run(t.Context(), 0, verb+" garden-dev/shop")
				continue
			}
			_, stderr := s.run(t.Context(), 2, verb+" garden-dev/shop")
			expectMatch(t, stderr, `forbidden: you may not (get|list) `+resource)
		}
	}
}

func TestNoGoOverADuplicateBehindA404OfAGateway(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().Save().SetWorkerState(fixture.Foreign))
	s.Source.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "workers" {
			return fakeapi.GatewayNotFound
		}
		return nil
	})
	stdout, _ := s.run(t.Context(), 2, "check shop -n garden-dev")
	expectMatch(t, stdout, `^UNKNOWN: (?s:.*)404`)
}

func TestEveryVerbGoesOnPastAnUndecodableShoot(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().Save(), devShoot("blog").Save())
	exports, onlyShop := t.TempDir()+"/", t.TempDir()+"/"
	s.run(t.Context(), 0, "export -A --output-file "+exports)
	s.run(t.Context(), 0, "export shop -n garden-dev --output-file "+onlyShop)
	s.Garden.Put(fixture.Undecodable(devShoot("blog").Shoot))
	for line, want := range map[string]string{
		"get -A": ` shop .* 12 `, "check -A --to seed-b": `^go .* shop `, "repair -A": ``,
		"verify --seed seed-a --against " + onlyShop: `12 kept`,
		"verify --against " + exports:                `shop .*12 kept`, "export -A --output-file " + t.TempDir() + "/": `shop`,
	} {
		stdout, stderr := s.run(t.Context(), 2, line)
		expectMatch(t, stdout+stderr, want)
		expectMatch(t, stderr, `^error: .*cannot decode shoots.* garden-dev/blog .*/metadata/creationTimestamp`)
	}
	s.run(t.Context(), 0, "check shop -n garden-dev --to seed-b")
	for _, verb := range []string{"get", "check", "diff", "export", "repair", "repair --apply"} {
		_, stderr := s.run(t.Context(), 2, verb+" blog -n garden-dev")
		expectMatch(t, stderr, `cannot decode shoots`)
	}
}
