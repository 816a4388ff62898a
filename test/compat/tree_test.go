package compat_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/test/fixture"
)

const module = "github.com/machinestate/machinestate/"

const kubeconfigFormat = `current-context: empty
contexts: [{name: empty, context: {cluster: empty}}]
clusters: [{name: empty, cluster: {server: %q}}]
`

// tree is a source tree with its programs built. It is examined from outside, so that the same code reads
// a release and today's source.
type tree struct {
	plugin, webhook, helm string
	// kubeconfig points to an API server that has no objects.
	kubeconfig string
	// objects is a file with a shoot as kubectl prints it, whose Worker has an older state.
	objects string
}

func answerNotFound(w http.ResponseWriter, r *http.Request) {
	status := apierrors.NewNotFound(corev1.Resource("object"), path.Base(r.URL.Path)).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusNotFound)
	_, _ = w.Write(must(json.Marshal(status)))
}

func buildTree(t *testing.T) *tree {
	t.Helper()
	dir := t.TempDir()
	goCommand(t, "build", "-ldflags=-s -w", "-o", dir, "./cmd/...")
	api := httptest.NewServer(http.HandlerFunc(answerNotFound))
	t.Cleanup(api.Close)
	tr := &tree{
		plugin:     filepath.Join(dir, "kubectl-machinestate"),
		webhook:    filepath.Join(dir, "webhook"),
		helm:       strings.TrimSpace(output(t, nil, must(filepath.Abs("../../hack/tool.sh")), "helm")),
		kubeconfig: filepath.Join(dir, "kubeconfig"),
		objects:    filepath.Join(dir, "objects.json"),
	}
	w := fixture.New().Save()
	w.SetWorkerState(w.State().Older().Compressed())
	if err := errors.Join(os.WriteFile(tr.kubeconfig, fmt.Appendf(nil, kubeconfigFormat, api.URL), 0o600), os.WriteFile(tr.objects, w.Dump(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return tr
}

type result struct {
	stdout, stderr string
	exitCode       int
}

// run runs a program in the tree's root.
func run(t *testing.T, env []string, program string, args ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = *treeDir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// output is run for a program that must succeed.
func output(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	r := run(t, env, program, args...)
	if r.exitCode != 0 {
		t.Fatalf("%s %q: exit code %d\n%s", program, args, r.exitCode, r.stderr)
	}
	return r.stdout
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	// go test reuses a result until a file that the test itself has read changes. It does not see child processes.
	for _, name := range []string{"go.mod", "cmd", "internal", "pkg", "deploy", "examples"} {
		err := filepath.WalkDir(filepath.Join(*treeDir, name), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			t.Fatal(err)
		}
	}
	// This shares compiled packages with make build, also when the test runs with -race.
	return output(t, []string{"CGO_ENABLED=0"}, "go", args...)
}

// newImporter returns the types of the tree's packages and of their dependencies.
func newImporter(t *testing.T) types.Importer {
	t.Helper()
	files := map[string]string{}
	for line := range strings.Lines(goCommand(t, "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./cmd/...", "./pkg/...")) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if files[path] == "" {
			return nil, errors.New("the tree has no such package")
		}
		return os.Open(files[path])
	})
}
