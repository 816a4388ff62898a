package expect

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// differsOnADump matches the flags that lead a printed command to its input, and other programs' texts, which a dump leaves out.
var differsOnADump = regexp.MustCompile(` (--apply|-f [^\s"]+)|(viewerkubeconfig in namespace|is unreachable|"kind": "(Shoot|Worker)",\s+"message").*`)

// SameOnADump dumps the shoot that args name, and expects that exit code. It then expects the same answers from the clusters and
// from the dump, without and with the export, and returns them and the dump.
func SameOnADump(t *testing.T, l *landscape.Landscape, args []string, code int, export string) (answers, dump string) {
	t.Helper()
	// A controller can write between the dump and the live answers. A fault of the dump shows each time.
	var differences []string
	for range 3 {
		if answers, dump, differences = compareWithDump(t, l, args, code, export); len(differences) == 0 {
			return answers, dump
		}
	}
	t.Error(strings.Join(differences, "\n"))
	return answers, dump
}

func compareWithDump(t *testing.T, l *landscape.Landscape, args []string, code int, export string) (answers, dump string, differences []string) {
	t.Helper()
	run := func(command string, more ...string) (int, string) {
		cmd := l.Kubectl(t.Context(), slices.Concat(strings.Fields("machinestate "+command), args, more)...)
		output, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), string(output)
	}
	path := filepath.Join(t.TempDir(), "dump.yaml")
	if got, output := run("dump", "--output-file", path); got != code {
		t.Fatalf("dump: want exit code %d, got %d:\n%s", code, got, output)
	}
	data, err := os.ReadFile(path)
	NoError(t, err)
	if dump = string(data); fixture.Leaks(dump) || strings.Contains(dump, "127.0.0.1") {
		t.Fatalf("the dump has a secret or an address:\n%s", dump)
	}
	var header struct {
		Time string `json:"time"`
	}
	NoError(t, yaml.Unmarshal(data, &header))

	answer := func(command string, more ...string) string {
		code, output := run(command, more...)
		return differsOnADump.ReplaceAllString(fmt.Sprintf("exit code %d\n%s", code, output), "$2")
	}
	for _, command := range []string{
		"check -o json", "check -o json --against " + export, "verify -o json", "verify -o json --against " + export,
		"repair", "repair --from-export " + export,
	} {
		// The clusters are judged as of the dump's time, so that the ages agree.
		live, replayed := answer(command, "--now", header.Time), answer(command, "-f", path)
		if diff := cmp.Diff(live, replayed); diff != "" {
			differences = append(differences, command+" (-clusters +dump):\n"+diff)
		}
		answers += replayed
	}
	return answers, dump, differences
}
