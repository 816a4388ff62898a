package cli_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kubectl-machinestate": func() { os.Exit(cli.Main()) }})
}

const hostile = "\x1b]0;title\x07\u009b2J\u202e<&]]>\n"

// dumps are the files that every script finds in its folder.
func dumps() map[string][]byte {
	changed := func(change func(*fixture.World)) []byte {
		w := fixture.New().Save()
		change(w)
		return w.Dump()
	}
	other := func(name string) *fixture.World { return fixture.NewShoot("prod", name, fixture.Small, fixture.Now) }
	rolling := other("rolling")
	rolling.Roll()
	rolling.Shoot.Labels = map[string]string{"team": "a"}
	small := fixture.NewShoot("prod", "small", fixture.Size{Pools: 1, Zones: 1, PerZone: 2}, fixture.Now).Arrive()
	small.Shoot.Status.LastOperation.Progress = 40
	small.Shoot.Status.RetryCycleStartTime = new(metav1.NewTime(fixture.Now.Add(-5 * time.Minute)))
	return map[string][]byte{
		"moving.json":       slices.Concat(small.Dump(), other("asleep").Hibernate().Dump(), other("bound").Pend().RecordBinding(fixture.Now.Add(-90*time.Second)).Dump()),
		"unready-seed.json": changed(func(w *fixture.World) { w.Seeds[1].Status.Conditions = nil }),
		"healthy.json":      changed(func(*fixture.World) {}),
		"managed.json":      fixture.New().Dump(),
		"duplicate.json":    changed(func(w *fixture.World) { w.SetWorkerState(w.State().Plain()) }),
		"foreign.json":      changed(func(w *fixture.World) { w.SetWorkerState(fixture.Foreign) }),
		"orphans.json":      changed(func(w *fixture.World) { w.Sets = w.Sets[1:] }),
		"emptied.json":      changed(func(w *fixture.World) { w.HandOver().SetSaved(nil) }),
		"unreadable.json":   changed(func(w *fixture.World) { w.HandOver().SetSaved([]byte(`{"state":"H4sIAAAA"}`)) }),
		"too-deep.json":     changed(func(w *fixture.World) { w.SetSaved(fixture.CompressStream(fixture.Repeat("", "[", 200, ""))) }),
		"restoring.json": changed(func(w *fixture.World) {
			older := w.State().Older().Compressed()
			w.HandOver().Restore().SetWorkerState(older).SetWorkerEntry(older)
		}),
		"drifted.json": changed(func(w *fixture.World) {
			w.AddMachine(w.Sets[0])
			w.Machines[1].Spec.ProviderID, w.Sets[1].Spec.Template.Spec.Class.Name = "cloud:///other", "next"
			w.SetPhase(w.Machines[2], machinev1alpha1.MachineUnknown, time.Hour)
			for _, m := range w.Machines[6:12] {
				m.Spec.NodeTemplateSpec.Labels["team"] = "a"
			}
			w.Machines = w.Machines[1:]
		}),
		"unhealthy.json":   changed(func(w *fixture.World) { w.SetPhase(w.Machines[0], machinev1alpha1.MachineUnknown, time.Minute) }),
		"garden-only.json": changed(func(w *fixture.World) { w.DropObjects().Worker, w.Controller = nil, nil }),
		"seed-only.json":   fixture.List(fixture.New().Items()[1+len(fixture.New().Seeds):]),
		"no-sets.json":     changed(func(w *fixture.World) { w.Sets = nil }),
		"nodes.json":       fixture.JSON(fixture.New().JoinNodes().Nodes),
		"arrived.json":     changed(func(w *fixture.World) { w.Arrive().EndRestore() }),
		"lost.json":        changed(func(w *fixture.World) { w.Arrive().EndRestore().Machines = w.Machines[4:] }),
		"settling.json": changed(func(w *fixture.World) {
			w.Arrive().EndRestore().SetPhase(w.Machines[0], machinev1alpha1.MachinePending, 0)
		}),
		"leftover.json": append(fixture.New().Save().Dump(),
			`{"apiVersion":"seedmanagement.gardener.cloud/v1alpha1","kind":"ManagedSeed","metadata":{"namespace":"garden","name":"seed-a"}}`...),
		"half-saved.json": changed(func(w *fixture.World) {
			state := w.State()
			state.Entry(0).Machines, state.Entry(2).Machines = nil, nil
			w.HandOver().SetSaved(state.Compressed())
		}),
		"failed.json": changed(func(w *fixture.World) {
			w.Arrive().Shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
			w.Shoot.Status.LastErrors = []gardencorev1beta1.LastError{{Description: `task "Restoring" failed: ` + string(fixture.JSON(w.ShootState))}}
			w.Worker.Status.LastError = &gardencorev1beta1.LastError{Description: "no capacity in north-1a"}
			w.Shoot.Annotations = map[string]string{inspect.AnnotationOverride: `{"rule":"duplicate-state","reason":"ticket 7","expires":"2026-03-01T13:00:00Z"}`}
		}),
		"fleet.json":     slices.Concat(fixture.New().Dump(), rolling.Dump(), other("broken").SetWorkerState(fixture.Foreign).Dump()),
		"with-uids.json": slices.Concat(withUID(fixture.New()), withUID(other("broken").SetWorkerState(fixture.Foreign))),
		"hostile.json": changed(func(w *fixture.World) {
			w.Shoot.Name, w.Shoot.Namespace = "../../"+hostile, ".."
			w.Worker.Name, w.ShootState.Name, w.ShootState.Namespace = w.Shoot.Name, w.Shoot.Name, w.Shoot.Namespace
			w.Worker.Status.LastError = &gardencorev1beta1.LastError{Description: hostile}
			m := w.Machines[0]
			m.Name, m.Spec.ProviderID, m.Spec.Class.Name, m.Labels[hostile], m.Status.LastOperation.Description = hostile, hostile, hostile, hostile, hostile
			w.Machines[1].Labels[hostile], w.Machines[1].Labels["node"] = hostile, hostile
			w.SetWorkerEntry(fixture.JSON(map[string]string{hostile: hostile})).SetPhase(m, machinev1alpha1.MachineTerminating, 9*time.Hour)
		}),
	}
}

func TestScripts(t *testing.T) {
	files := dumps()
	maps.Copy(files, nodeDumps())
	maps.Copy(files, secretDumps())
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
			m := fixture.New().Machines[0]
			env.Vars = append(env.Vars, "MACHINE="+m.Name, "NODE="+m.Labels["node"], "PROVIDER_ID="+m.Spec.ProviderID, "VM="+path.Base(m.Spec.ProviderID))
			for name, data := range files {
				if err := os.WriteFile(filepath.Join(env.WorkDir, name), data, 0o600); err != nil {
					return err
				}
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"plugin": plugin, "valid": valid, "private": private},
	})
}

// plugin CODE ARGS... runs the plugin as of the dumps' time. Besides the exit code, it checks on every run
// that no secret and no control sequence is in the output.
func plugin(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec("kubectl-machinestate", append([]string{"--now", fixture.Now.Format(time.RFC3339)}, args[1:]...)...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
	switch {
	case strconv.Itoa(code) != args[0]:
		ts.Fatalf("exit code %d, want %s", code, args[0])
	case fixture.Leaks(output):
		ts.Fatalf("a secret is in the output")
	case !slices.Contains(args, "--color=always") && strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }):
		ts.Fatalf("a control character is in the output")
	}
}

// private GLOB COUNT checks that there are so many files, that only their owner can read, and without a secret.
func private(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	if ts.Check(err); strconv.Itoa(len(paths)) != args[1] {
		ts.Fatalf("found %q", paths)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if ts.Check(err); info.Mode().Perm() != 0o600 || fixture.Leaks(ts.ReadFile(path)) {
			ts.Fatalf("%s has mode %v, or a secret", path, info.Mode())
		}
	}
}

// valid SCHEMA checks the last output against a published schema, or as XML.
func valid(ts *testscript.TestScript, _ bool, args []string) {
	output := ts.ReadFile("stdout")
	if args[0] == "xml" {
		ts.Check(xml.Unmarshal([]byte(output), &struct{}{}))
		return
	}
	data, err := os.ReadFile(filepath.Join(root, "docs", "schemas", args[0]+".schema.json"))
	ts.Check(err)
	// The schemas leave room for later fields. Today's output must have none that they do not describe.
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.ReplaceAll(data, []byte(`"properties":`), []byte(`"additionalProperties": false, "properties":`))))
	ts.Check(err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	ts.Check(compiler.AddResource("schema.json", document))
	compiled, err := compiler.Compile("schema.json")
	ts.Check(err)
	asJSON, err := yaml.YAMLToJSON([]byte(output))
	ts.Check(err)
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	ts.Check(err)
	ts.Check(compiled.Validate(instance))
}

var root, _ = filepath.Abs("../..")

func withUID(w *fixture.World) []byte {
	w.Shoot.UID = types.UID("uid-" + w.Shoot.Name)
	return w.Dump()
}
