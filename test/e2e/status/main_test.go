// Package status tests the webhook's probe and the verb status, on a landscape that no other test guards.
package status

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/status"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var land, runTests = landscape.OnFirstUse(landscape.Start)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

// run runs status through kubectl.
func run(ctx context.Context, args ...string) (stdout, stderr string, code int) {
	cmd := land().Kubectl(ctx, append([]string{"machinestate", "status"}, args...)...)
	var errOut bytes.Buffer
	cmd.Stderr = &errOut
	out, _ := cmd.Output()
	return string(out), errOut.String(), cmd.ProcessState.ExitCode()
}

func expectText(t *testing.T, code int, args ...string) string {
	t.Helper()
	stdout, stderr, got := run(t.Context(), args...)
	if got != code {
		t.Fatalf("status %v: want exit code %d, got %d:\n%s%s", args, code, got, stdout, stderr)
	}
	return stdout + stderr
}

// rows returns the rows by name. It fails if they do not match the schema, or the exit code does not match them.
func rows(t *testing.T, args ...string) map[string]*status.Row {
	t.Helper()
	stdout, stderr, code := run(t.Context(), append(args, "-o", "json")...)
	var list expect.List[*status.Row]
	if err := json.Unmarshal([]byte(stdout), &list); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	expect.NoError(t, validate(stdout))
	byName, answers := map[string]*status.Row{}, map[probe.Answer]bool{}
	for _, row := range list.Items {
		byName[row.Name], answers[row.Guarded] = row, true
	}
	want := 0
	if answers[probe.No] {
		want = 1
	} else if answers[probe.Unknown] {
		want = 2
	}
	if code != want {
		t.Fatalf("want exit code %d, got %d:\n%s%s", want, code, stdout, stderr)
	}
	return byName
}

// validate also rejects a field that the schema does not describe.
func validate(output string) error {
	data, err := os.ReadFile(filepath.Join(land().Root, "docs", "schemas", "status.schema.json"))
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.ReplaceAll(string(data), `"properties":`, `"additionalProperties": false, "properties":`)))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(output))
	if err != nil {
		return err
	}
	return compiler.MustCompile("schema.json").Validate(instance)
}

// mismatch returns an error unless the row has that answer and, if text is not empty, a gap with that text.
func mismatch(row *status.Row, guarded probe.Answer, text string) error {
	hasText := slices.ContainsFunc(row.Gaps, func(g status.Gap) bool { return strings.Contains(g.Message, text) && g.Remedy != "" })
	if row.Guarded != guarded || (text != "" && !hasText) {
		return fmt.Errorf("want guarded %s with %q, got %+v", guarded, text, *row)
	}
	return nil
}

// await waits until a cluster's row matches, and returns it.
func await(t *testing.T, cluster *landscape.Cluster, guarded probe.Answer, text string) (row *status.Row) {
	t.Helper()
	expect.NoError(t, landscape.Eventually(t.Context(), func() error {
		row = rows(t)[cluster.Name]
		err := mismatch(row, guarded, text)
		if err != nil {
			time.Sleep(time.Second)
		}
		return err
	}))
	return row
}

// guard is an installation as the chart has it, with its default name.
type guard struct {
	*landscape.Webhook
	cluster *landscape.Cluster
	replica *landscape.Replica
}

func install(t *testing.T, cluster *landscape.Cluster, readsGarden bool) *guard {
	t.Helper()
	w, err := land().Install(t.Context(), landscape.Install{Cluster: cluster, AsCharted: true, CompareWithGarden: readsGarden})
	expect.NoError(t, err)
	return &guard{Webhook: w, cluster: cluster}
}

func (g *guard) start(t *testing.T, args ...string) *landscape.Replica {
	t.Helper()
	replica, err := g.Start(context.WithoutCancel(t.Context()), args...)
	expect.NoError(t, err)
	return replica
}

func (g *guard) awaitMetric(t *testing.T, value string) {
	t.Helper()
	expect.NoError(t, landscape.Eventually(t.Context(), func() error {
		metrics, err := g.replica.Metrics(t.Context())
		if err == nil && !strings.Contains(metrics, "\nmachinestate_webhook_probe_success "+value+"\n") {
			err = fmt.Errorf("probe_success is not %s; the log:\n%s", value, &g.replica.Log)
		}
		return err
	}))
}

func kubeconfigOf(t *testing.T, user landscape.User) string {
	t.Helper()
	path, err := land().WriteKubeconfig(land().Garden.Name, user)
	expect.NoError(t, err)
	return path
}

func newUser(t *testing.T, roles ...string) landscape.User {
	t.Helper()
	user, err := land().NewUser(t.Context(), roles...)
	expect.NoError(t, err)
	return user
}
