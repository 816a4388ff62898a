package cli_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	udiff "github.com/aymanbagabas/go-udiff"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// dumpSession is a landscape whose garden tells the fixtures' time, so that no command needs --now.
type dumpSession struct {
	*fakeapi.Landscape
	t *testing.T
	// shoot is the cluster of the Nodes. shootFlag leads to it if the World has any.
	shoot     *fakeapi.Server
	shootFlag string
	dir       string
}

func newDumpSession(t *testing.T, w *fixture.World, others ...*fixture.World) *dumpSession {
	s := &dumpSession{Landscape: fakeapi.New(t, append(others, w)...), t: t, shoot: fakeapi.New(t).Source, dir: t.TempDir()}
	s.Garden.SetTime(fixture.Now)
	s.SetContext("shoot", s.shoot)
	s.shoot.Clear()
	s.shoot.SetIdentity(*w.Shoot.Status.ClusterIdentity)
	for _, node := range w.Nodes {
		s.shoot.Put(fixture.JSON(node))
		s.shootFlag = " --shoot-context shoot"
	}
	s.writeKubeconfig()
	return s
}

func (s *dumpSession) writeKubeconfig() {
	if err := clientcmd.WriteToFile(*s.Kubeconfig, s.path("config")); err != nil {
		s.t.Fatal(err)
	}
}

func (s *dumpSession) path(name string) string { return filepath.Join(s.dir, name) }

func (s *dumpSession) write(name string, data []byte) string {
	if err := os.WriteFile(s.path(name), data, 0o600); err != nil {
		s.t.Fatal(err)
	}
	return s.path(name)
}

func (s *dumpSession) run(line string) (code int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	code = cli.Run(s.t.Context(), append(strings.Fields(line), "--kubeconfig", s.path("config")), genericiooptions.IOStreams{Out: &out, ErrOut: &errOut})
	return code, out.String(), errOut.String()
}

func (s *dumpSession) dump(code int, args string) (path, text, stderr string) {
	s.t.Helper()
	got, text, stderr := s.run("dump " + args + s.shootFlag)
	if got != code || fixture.Leaks(text) || strings.Contains(text, "127.0.0.1") {
		s.t.Fatalf("dump %s: want exit code %d, no secret and no address, got %d:\n%s%s", args, code, got, stderr, text)
	}
	return s.write("dump.yaml", []byte(text)), text, stderr
}

var (
	// ownFlags lead a printed command to its input.
	ownFlags = regexp.MustCompile(` (--shoot-context shoot|--nodes|--apply|-f [^\s"]+)`)
	// quotedErrors are the parts of errors that a dump words anew.
	quotedErrors = regexp.MustCompile(`(is unreachable|of seed seed-.|not read): (net/http|the connection|Internal|the server|the viewerkubeconfig|they could|those that|--shoot-context).*`)
)

// expectSame runs each command on the clusters and on the dump, and returns the answers.
func (s *dumpSession) expectSame(dump string, commands ...string) (answers string) {
	s.t.Helper()
	answer := func(line string) string {
		code, stdout, stderr := s.run(line)
		return quotedErrors.ReplaceAllString(ownFlags.ReplaceAllString(fmt.Sprintf("exit code %d\n%s%s", code, stdout, stderr), ""), "$1")
	}
	for _, command := range commands {
		// To name the shoot's cluster is to require its Nodes.
		replay := command + " -f " + dump
		if s.shootFlag != "" && !strings.HasPrefix(command, "repair") {
			replay += " --nodes"
		}
		want, got := answer(command+s.shootFlag), answer(replay)
		if got != want {
			s.t.Errorf("%s:\n%s", command, udiff.Unified("clusters", "dump", want, got))
		}
		answers += got
	}
	return answers
}

func (s *dumpSession) verdicts() []string {
	against := " --against " + s.write("export.json", fixture.JSON(fixture.New().Export()))
	const shop = " shop -n garden-dev"
	return []string{
		"check -o json" + shop, "check -o json" + shop + against, "verify -o json" + shop + against, "verify -o json" + shop,
		"repair" + shop, "repair --from nodes" + shop, "repair --from safety-copy" + shop, "repair" + shop + " --from-export " + s.path("export.json"),
	}
}

func TestDumpAnswersAsTheClustersDid(t *testing.T) {
	t.Parallel()
	older, plain := fixture.New().State().Older().Compressed(), fixture.New().State().Plain()
	stages := map[string]func(*fixture.World) *fixture.World{
		"idle": (*fixture.World).Save, "pending": (*fixture.World).Pend, "handed over": (*fixture.World).HandOver,
		"migrating": func(w *fixture.World) *fixture.World { return w.Migrate().Save() },
		"restoring": func(w *fixture.World) *fixture.World { return w.HandOver().Restore() },
		"arrived":   (*fixture.World).Arrive,
		"restored":  func(w *fixture.World) *fixture.World { return w.Arrive().EndRestore() },
	}
	damages := map[string]func(*fixture.World){
		"healthy":       func(*fixture.World) {},
		"edited":        func(w *fixture.World) { w.SetSaved(older).EditSaved(older) },
		"unreadable":    func(w *fixture.World) { w.SetSaved([]byte(`{"state":"H4sIAAAA"}`)) },
		"duplicate":     func(w *fixture.World) { w.SetWorkerEntry(plain) },
		"foreign":       func(w *fixture.World) { w.SetWorkerEntry(fixture.SecretForeign) },
		"no ShootState": func(w *fixture.World) { w.ShootState = nil },
		"lost":          func(w *fixture.World) { w.Machines = w.Machines[min(4, len(w.Machines)):] },
	}
	for stageName, stage := range stages {
		for damageName, damage := range damages {
			t.Run(stageName+"/"+damageName, func(t *testing.T) {
				t.Parallel()
				w := stage(fixture.New().JoinNodes())
				damage(w)
				s := newDumpSession(t, w)
				path, _, _ := s.dump(0, "shop -n garden-dev")
				s.expectSame(path, s.verdicts()...)
			})
		}
	}
}

func TestDumpKeepsUnreadApartFromAbsent(t *testing.T) {
	t.Parallel()
	fail := func(resource string) func(fakeapi.Request) *apierrors.StatusError {
		return func(r fakeapi.Request) *apierrors.StatusError {
			if r.Resource != resource {
				return nil
			}
			return apierrors.NewBadRequest("Internal " + fixture.Canary)
		}
	}
	closed := func(s *dumpSession, context string) {
		// This server breaks every connection, in a way that is not retried.
		down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(connection, "down\r\n\r\n")
				_ = connection.Close()
			}
		}))
		s.t.Cleanup(down.Close)
		s.Kubeconfig.Clusters[context].Server = down.URL
		s.writeKubeconfig()
	}
	for name, c := range map[string]struct {
		world   *fixture.World
		breakIt func(*dumpSession)
		code    int
		want    string
	}{
		"ShootState":              {fixture.New().HandOver(), func(s *dumpSession) { s.Garden.Forbid("shootstates") }, 2, "may not get shootstates"},
		"Seeds":                   {fixture.New(), func(s *dumpSession) { s.Garden.Forbid("seeds") }, 2, "may not get seeds"},
		"Machines":                {fixture.New().Arrive(), func(s *dumpSession) { s.Destination.Forbid("machines") }, 2, "Get that permission"},
		"controller":              {fixture.New().Pend(), func(s *dumpSession) { s.Source.Forbid("deployments") }, 2, "may not get deployments"},
		"Clusters":                {fixture.New(), func(s *dumpSession) { s.Source.Forbid("clusters") }, 2, "may not get clusters"},
		"Nodes":                   {fixture.New().JoinNodes(), func(s *dumpSession) { s.shoot.Forbid("nodes") }, 2, "may not list nodes"},
		"another cluster's Nodes": {fixture.New().JoinNodes(), func(s *dumpSession) { s.shoot.SetIdentity("other") }, 2, "repair must read every copy"},
		"Secrets":                 {fixture.New(), func(s *dumpSession) { s.Source.Forbid("secrets") }, 0, "may not list secrets"},
		"Events":                  {fixture.New(), func(s *dumpSession) { s.Source.Forbid("events"); s.Garden.Forbid("events") }, 0, `"verdict": "go"`},
		"safety copy":             {fixture.New().HandOver(), func(s *dumpSession) { s.Garden.Forbid("secrets") }, 0, "may not list secrets"},
		"an error's text":         {fixture.New(), func(s *dumpSession) { s.Source.Intercept(fail("workers")) }, 2, "cannot list workers"},
		"source down":             {fixture.New().Migrate().Save(), func(s *dumpSession) { closed(s, fixture.Source) }, 2, "seed seed-a is unreachable"},
		"old seed down":           {fixture.New().Arrive(), func(s *dumpSession) { closed(s, fixture.Source) }, 0, "may still run in the source seed"},
		"no context":              {fixture.New(), func(s *dumpSession) { delete(s.Kubeconfig.Contexts, fixture.Source); s.writeKubeconfig() }, 2, "Add --seed-context"},
		"old controller": {fixture.New().Arrive().EndRestore(), func(s *dumpSession) {
			s.Source.Put(fixture.JSON(fixture.New().Controller))
		}, 0, "scale deployment machine-controller-manager"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newDumpSession(t, c.world)
			c.breakIt(s)
			path, _, _ := s.dump(c.code, "shop -n garden-dev")
			expectMatch(t, s.expectSame(path, s.verdicts()...), c.want)
		})
	}
}

func TestDumpFromASeedHasNotSeenTheGarden(t *testing.T) {
	t.Parallel()
	s := newDumpSession(t, fixture.New().Save())
	s.Source.SetTime(fixture.Now)
	path, _, _ := s.dump(0, "--context seed-a -n shoot--dev--shop")
	const check = "check -n shoot--dev--shop --context seed-a -o jsonpath={.items[*].verdict}:{.items[*].unknown}{.items[*].skipped}"
	expectMatch(t, s.expectSame(path, check), "^unknown:.*the garden was not read")
}

func TestSourceSeedThatADumpHasNotSeenIsNeverOK(t *testing.T) {
	t.Parallel()
	s := newDumpSession(t, fixture.New().Arrive().EndRestore())
	delete(s.Kubeconfig.Contexts, fixture.Source)
	s.writeKubeconfig()
	path, _, _ := s.dump(0, "shop -n garden-dev")
	expectMatch(t, s.expectSame(path, s.verdicts()[2]), "no way to reach seed seed-a")

	s.Set(fixture.New().Arrive().SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded))
	path, _, _ = s.dump(0, "shop -n garden-dev")
	_, stdout, _ := s.run(s.verdicts()[2] + " -f " + path)
	expectMatch(t, stdout, `"result": "unknown",\s+"unknown": ".*the dump has not looked in seed seed-a`)
}

func keepSafetyCopy(s *dumpSession, saved *inspect.Snapshot) {
	t := s.t
	keeper := safetycopy.Keeper{Garden: s.Connect(t, kube.AccessOptions{}).Garden, Decode: func(_ context.Context, raw []byte, use func(*inspect.Copy) error) error {
		return use(inspect.Decode(inspect.SourceShootState, raw))
	}}
	if err := keeper.Keep(t.Context(), saved.Shoot, nil, saved.ShootState); err != nil {
		t.Fatal(err)
	}
}

func TestDumpHasTheSafetyCopyAndTheConfirmation(t *testing.T) {
	t.Parallel()
	w := fixture.New().ApplyWithSecret("1").Migrate().Save()
	saved, older := w.Snapshot(), w.State().Older().Compressed()
	s := newDumpSession(t, w.HandOver().EditSaved(older))
	keepSafetyCopy(s, saved)
	path, _, _ := s.dump(0, "shop -n garden-dev")
	expectMatch(t, s.expectSame(path, s.verdicts()...), "Restore the saved state from the safety copy")

	for _, isCurrent := range []bool{true, false} {
		withSecret := func(version string) *fixture.World {
			w := fixture.New()
			w.Machines[0].Annotations["token"] = fixture.Canary + version
			return w
		}
		w := withSecret("1").HandOver()
		confirmed := w.Snapshot().Copy(inspect.SourceShootState).State
		if w.EditSaved(confirmed.Compressed()); !isCurrent {
			w.EditSaved(withSecret("2").State().Compressed())
		}
		w.ShootState.Annotations[inspect.AnnotationComplete] = w.Snapshot().Confirm(confirmed, inspect.Confirmation{})
		s := newDumpSession(t, w)
		path, text, _ := s.dump(0, "shop -n garden-dev")
		if isGo := strings.Contains(s.expectSame(path, "check shop -n garden-dev -o json"), `"verdict": "go"`); isGo != isCurrent {
			t.Errorf("the confirmation is of the saved state: %v, but the verdict is go: %v", isCurrent, isGo)
		}
		if strings.Contains(text, confirmed.Digest()) {
			t.Error("the dump has a digest of what it leaves out")
		}
	}
}

func TestDumpKeepsWhatARepairAndTheAutoscalerHaveMarked(t *testing.T) {
	t.Parallel()
	scaled := fixture.New().Arrive().EndRestore()
	scaled.Deployments[0].Annotations = map[string]string{"node.machine.sapcloud.io/trigger-deletion-by-mcm": scaled.Machines[0].Name + "~now," + fixture.Canary}
	scaled.SetReplicas(0, 2).Machines, scaled.ShootState = scaled.Machines[1:], nil
	s := newDumpSession(t, scaled)
	path, _, _ := s.dump(0, "shop -n garden-dev")
	expectMatch(t, s.expectSame(path, s.verdicts()...), `"status": "scaled-down"`)

	// The repair stops at its first deletion, and leaves its journal.
	halfEmptied := fixture.New().Migrate().Save().SetOperation(gardencorev1beta1.LastOperationTypeMigrate, gardencorev1beta1.LastOperationStateError)
	halfEmptied.Worker, halfEmptied.Machines = nil, halfEmptied.Machines[7:]
	halfEmptied.Shoot.Status.LastErrors = []gardencorev1beta1.LastError{{Description: fixture.Canary + ` denied the request: [incomplete-state]`}}
	s = newDumpSession(t, halfEmptied)
	s.Source.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Method == http.MethodGet {
			return nil
		}
		return apierrors.NewBadRequest("stopped")
	})
	s.run("repair shop -n garden-dev --apply --backup-dir " + t.TempDir())
	path, text, _ := s.dump(0, "shop -n garden-dev")
	expectMatch(t, text, `repair: .*"machines":12,"digest":"sha256:`)
	if backup, _ := inspect.NewExport(halfEmptied.Snapshot(), halfEmptied.Snapshot().Copy(inspect.SourceShootState), fixture.Now); strings.Contains(text, backup.Digest) {
		t.Error("the dump has a digest of what it leaves out")
	}
	expectMatch(t, s.expectSame(path, "repair shop -n garden-dev", "check shop -n garden-dev -o jsonpath={.items[*].findings}"), "Delete 5 Machines")
}

func TestDumpOfASeedWithADestination(t *testing.T) {
	t.Parallel()
	rolling := devShoot("blog")
	rolling.Roll()
	s := newDumpSession(t, fixture.New().Save(), rolling, devShoot("asleep").Hibernate(), devShoot("broken").SetWorkerState(fixture.Foreign))
	s.Destination.Put(fixture.JSON(rolling.Machines[0]))
	path, _, stderr := s.dump(0, "--seed seed-a --to seed-b")
	expectMatch(t, stderr, "Dumped garden-dev/asleep, garden-dev/blog, garden-dev/broken, and 1 more")
	expectMatch(t, s.expectSame(path, "check --seed seed-a -o json", "check --seed seed-a --to seed-b -o json", "check blog -n garden-dev --to seed-b -o json",
		"repair --seed seed-a"), "has leftover objects")
}

func TestDumpHasTheLatestEventsWithoutTheirMessages(t *testing.T) {
	t.Parallel()
	w := fixture.New()
	s := newDumpSession(t, w)
	event := func(namespace, kind, name, reason string, age time.Duration) []byte {
		return fixture.JSON(&corev1.Event{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(name, age)},
			InvolvedObject: corev1.ObjectReference{Kind: kind, Name: name}, Type: corev1.EventTypeWarning, Reason: reason, Message: fixture.Canary,
			Count: 3, LastTimestamp: metav1.NewTime(fixture.Now.Add(-age)), Source: corev1.EventSource{Component: "shoot-controller", Host: fixture.Canary},
		})
	}
	s.Garden.Put(event("garden-dev", "Shoot", "shop", "ReconcileError", time.Minute))
	s.Garden.Put(event("garden-dev", "Shoot", "blog", "OfAnotherShoot", time.Minute))
	s.Source.Put(event(w.Namespace(), "Pod", "etcd", "OfAnotherKind", time.Minute))
	s.Source.Put(event(w.Namespace(), "Machine", "old", "TooOld", 2*time.Hour))
	s.Source.Put(event(w.Namespace(), "Machine", fixture.Canary, "FailedDrain", 0))
	for i := range 99 {
		s.Source.Put(event(w.Namespace(), "Machine", w.Machines[0].Name, "FailedDrain", time.Duration(i)*time.Minute))
	}
	_, text, _ := s.dump(0, "shop -n garden-dev")
	expectMatch(t, text, `- count: 3\s+object: Shoot/shop\s+reason: ReconcileError\s+source: shoot-controller\s+time: "2026-03-01T11:59:00Z"\s+type: Warning`)
	if strings.Count(text, "FailedDrain") != 100 || strings.Count(text, "object: Machine/"+w.Machines[0].Name) != 99 || strings.Contains(text, "OfAnother") || strings.Contains(text, "TooOld") {
		t.Errorf("want the shoot's latest 100 Events of each cluster:\n%s", text)
	}
}

func TestEachDumpIsJudgedAsOfItsOwnTime(t *testing.T) {
	t.Parallel()
	reconciling := func(w *fixture.World) *fixture.World {
		return w.SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateProcessing)
	}
	early, late := newDumpSession(t, reconciling(fixture.New())), newDumpSession(t, reconciling(devShoot("blog")))
	late.Garden.SetTime(fixture.Now.Add(2 * time.Hour))
	first, _, _ := early.dump(0, "-A")
	second, _, _ := late.dump(0, "-A")
	verdicts := "check -A -o jsonpath={.items[*].name}={.items[*].verdict} -f " + first + " -f " + second
	_, stdout, _ := early.run(verdicts)
	expectMatch(t, stdout, "^blog shop=stop wait")
	_, stdout, _ = early.run(verdicts + " --now " + fixture.Now.Format(time.RFC3339))
	expectMatch(t, stdout, "=wait wait")
}

func TestNodesInADumpAlwaysCount(t *testing.T) {
	t.Parallel()
	w := fixture.New().JoinNodes()
	w.Machines = w.Machines[1:]
	s := newDumpSession(t, fixture.New(), devShoot("blog"))
	files := " -f " + s.write("shop.json", w.Dump()) + " -f " + s.write("blog.json", devShoot("blog").Dump()) + " --now " + fixture.Now.Format(time.RFC3339)
	path, _, _ := s.dump(0, "-A"+files)
	for _, input := range []string{files, " -f " + path} {
		if code, stdout, _ := s.run("check -A -o json" + input); code != 1 || !strings.Contains(stdout, "missing-machines") {
			t.Errorf("%s: got exit code %d:\n%s", input, code, stdout)
		}
	}
}

func TestNodesThatWereRequiredStayRequired(t *testing.T) {
	t.Parallel()
	s := newDumpSession(t, fixture.New().JoinNodes(), devShoot("blog"))
	s.shoot.Intercept(func(fakeapi.Request) *apierrors.StatusError { return apierrors.NewResourceExpired("not now") })
	path, _, _ := s.dump(2, "shop -n garden-dev")
	for _, verb := range []string{"check", "check -A", "verify"} {
		if code, stdout, _ := s.run(verb + " -f " + path); code != 2 {
			t.Errorf("%s: got exit code %d:\n%s", verb, code, stdout)
		}
	}
}
