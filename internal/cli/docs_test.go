package cli_test

import (
	"bytes"
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	udiff "github.com/aymanbagabas/go-udiff"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/internal/source/file"
)

var update = flag.Bool("update", false, "rewrite the output in the docs' console blocks")

func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(root, "*.md"))
	more, _ := filepath.Glob(filepath.Join(root, "*", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, more...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(data)
	}
	return pages
}

// examplesTime is when the examples were made, so that ages in the docs do not grow.
func examplesTime(t *testing.T) string {
	t.Helper()
	files, err := file.ReadFiles([]string{filepath.Join(root, "examples", "export.yaml")}, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return files.Exports()[0].Time.Add(5 * time.Minute).Format(time.RFC3339)
}

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n\\$ ([^\n]*)\n(.*?)```")
	pluginPrefix = regexp.MustCompile(`^(kubectl machinestate|go run \./cmd/kubectl-machinestate) `)
)

// Each console block is a command with its output, as an 80 column terminal shows it.
func TestOutputInTheDocs(t *testing.T) {
	// An export writes into the current folder.
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("COLUMNS", "80")
	now, blocks := examplesTime(t), 0
	for path, page := range pages(t) {
		current := consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
			blocks++
			line := consoleBlock.FindStringSubmatch(block)[1]
			var out bytes.Buffer
			args := append(strings.Fields(pluginPrefix.ReplaceAllString(line, "")), "--now", now)
			if code := cli.Run(t.Context(), args, genericiooptions.IOStreams{Out: &out, ErrOut: &out}); code > 1 {
				t.Errorf("%s: exit code %d: %s", line, code, &out)
			}
			return "```console\n$ " + line + "\n" + out.String() + "```"
		})
		if *update {
			if err := os.WriteFile(path, []byte(current), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if current != page {
			t.Errorf("%s is stale; run this test with -update:\n%s", path, udiff.Unified("docs", "now", page, current))
		}
	}
	if blocks == 0 {
		t.Fatal("the docs have no console block")
	}
}

// Commands that need clusters are run by the end-to-end tests. This covers those in prose and help too.
func TestCommandsInTheDocsParse(t *testing.T) {
	commands := 0
	for path, page := range pages(t) {
		for _, match := range regexp.MustCompile("(?m)(?:^ *|`|\\$[ (])kubectl machinestate ([a-z][^\n`|>;)]*)").FindAllStringSubmatch(page, -1) {
			commands++
			cmd, args, err := cli.Command().Find(strings.Fields(strings.ReplaceAll(match[1], "'", "")))
			if err == nil && !strings.Contains(match[1], "[") {
				err = cmp.Or(cmd.ParseFlags(args), cmd.ValidateArgs(cmd.Flags().Args()))
			}
			if err != nil {
				t.Errorf("%s: %s: %v", path, match[0], err)
			}
		}
	}
	if commands < 20 {
		t.Fatalf("only %d commands were found", commands)
	}
}

// anchors returns the fragments by which GitHub links to the page's headings.
func anchors(page string) (fragments []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^a-z0-9 -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		fragments = append(fragments, strings.ReplaceAll(words, " ", "-"))
	}
	return fragments
}

func TestLinksAndMakeTargetsInTheDocs(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	all := pages(t)
	for path, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if link[2] != "" && !slices.Contains(anchors(all[target]), link[2]) {
				t.Errorf("%s: %s has no heading %s", path, target, link[2])
			}
		}
		for _, target := range regexp.MustCompile("(?m)(?:^|`)make ([a-z0-9-]+)").FindAllStringSubmatch(page, -1) {
			if !bytes.Contains(makefile, []byte("\n"+target[1]+":")) {
				t.Errorf("%s: the Makefile has no target %s", path, target[1])
			}
		}
	}
}
