package file_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	gocmp "github.com/google/go-cmp/cmp"
	textunicode "golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// getOutput is what get -o json prints.
func getOutput(t *testing.T, data []byte) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	streams := genericiooptions.IOStreams{In: bytes.NewReader(data), Out: &stdout, ErrOut: &stderr}
	if code := cli.Run(t.Context(), []string{"get", "-A", "-f", "-", "-o", "json"}, streams); code != 0 {
		t.Fatalf("exit code %d: %s", code, &stderr)
	}
	return stdout.String()
}

func read(data []byte) ([]*inspect.Snapshot, error) {
	files, err := file.ReadFiles([]string{file.Stdin}, false, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return files.Snapshots(context.Background(), source.Query{})
}

func toYAML(t testing.TB, data []byte) string {
	t.Helper()
	converted, err := yaml.JSONToYAML(data)
	if err != nil {
		t.Fatal(err)
	}
	return string(converted)
}

func utf16(t *testing.T, text string, order textunicode.Endianness, mark textunicode.BOMPolicy) string {
	t.Helper()
	encoded, err := textunicode.UTF16(order, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// typedLists groups the objects as the API server returns them: by kind, and without type fields.
func typedLists(items []json.RawMessage) (lists string) {
	for _, item := range items {
		var meta metav1.TypeMeta
		_ = json.Unmarshal(item, &meta)
		bare, _ := jsonpatch.MergePatch(item, []byte(`{"kind":null,"apiVersion":null}`))
		lists += fmt.Sprintf(`{"apiVersion":%q,"items":[%s],"kind":"%sList"}`, meta.APIVersion, bare, meta.Kind)
	}
	return lists
}

func TestAcceptedFormats(t *testing.T) {
	w := fixture.New().Save().SetWorkerEntry(fixture.Foreign)
	w.SetWorkerState(w.State().Compressed())
	items := w.Items()
	list := toYAML(t, w.Dump())
	each := func(separator string, text func(json.RawMessage) string) string {
		return strings.Join(words.Map(items, text), separator)
	}
	asJSON := func(item json.RawMessage) string { return string(item) }
	asYAML := func(item json.RawMessage) string { return toYAML(t, item) }
	var indented bytes.Buffer
	_ = json.Indent(&indented, w.Dump(), "", "\t")
	crlf := strings.ReplaceAll(list, "\n", "\r\n")
	backwards := slices.Clone(items)
	slices.Reverse(backwards)
	const unrelated = `
---
{"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Machine", "metadata": {"name": "other", "namespace": "elsewhere"}}
---
kind: ConfigMap
items: text
---
`

	want := getOutput(t, w.Dump())
	for name, file := range map[string]string{
		"a YAML List":        list,
		"indented JSON":      indented.String(),
		"YAML documents":     "# saved\n---\n" + each("---\n", asYAML) + "---\n",
		"concatenated JSON":  each("", asJSON),
		"JSON lines":         each("\r\n", asJSON),
		"JSON between ---":   each("\n---\n", asJSON),
		"an array":           string(fixture.JSON(items)),
		"a YAML sequence":    toYAML(t, fixture.JSON(items)),
		"only items":         `{"items":` + string(fixture.JSON(items)) + `}`,
		"typed lists":        typedLists(items),
		"backwards":          string(fixture.List(backwards)),
		"everything twice":   list + "---\n" + list,
		"unrelated objects":  unrelated + list,
		"CR":                 strings.ReplaceAll(list, "\n", "\r"),
		"CRLF":               crlf,
		"a BOM":              "\ufeff" + list,
		"PowerShell":         utf16(t, crlf, textunicode.LittleEndian, textunicode.UseBOM),
		"UTF-16, big-endian": utf16(t, indented.String(), textunicode.BigEndian, textunicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			if got := getOutput(t, []byte(file)); got != want {
				t.Fatal(gocmp.Diff(want, got))
			}
		})
	}
}

func TestObjectsAreJoinedByShoot(t *testing.T) {
	w := fixture.New().Save()
	objects := w.Items()[7:]
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"bare compressed state":      {w.State().Compressed(), "shop: shootstate 12"},
		"bare plain state":           {w.State().Plain(), "shop: shootstate 12"},
		"only machine objects":       {fixture.List(objects), "shop: live 12"},
		"a ShootState and a seed":    {slices.Concat(fixture.JSON(w.ShootState), fixture.JSON(w.Worker), fixture.List(objects)), "garden-dev/shop: live 12 shootstate 12"},
		"a Cluster names the shoot":  {slices.Concat(fixture.JSON(w.Cluster()), fixture.List(objects)), "garden-dev/shop: live 12"},
		"an export and a ShootState": {slices.Concat(fixture.JSON(w.Export()), fixture.JSON(w.ShootState)), "garden-dev/shop: shootstate 12 live 12"},
		"two shoots of one name": {
			slices.Concat(w.Dump(), fixture.NewShoot("prod", "shop", fixture.Size{Pools: 1, Zones: 1, PerZone: 1}, fixture.Now).Dump()),
			"garden-dev/shop: live 12 shootstate 12, garden-prod/shop: live 1",
		},
	} {
		snapshots, err := read(c.file)
		got := strings.Join(words.Map(snapshots, func(s *inspect.Snapshot) string {
			return s.ID() + ": " + strings.Join(words.Map(s.Copies, func(c *inspect.Copy) string { return fmt.Sprint(c.Source, " ", len(c.State.Machines)) }), " ")
		}), ", ")
		if got != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestInvalidInput(t *testing.T) {
	w := fixture.New().Save()
	list := toYAML(t, w.Dump())
	changed := fixture.New().SetWorkerState(fixture.Foreign)
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for cause, file := range map[string]string{
		"found no Shoot":                      "kind: ConfigMap\n",
		"found no Shoot, ShootState, Cluster": `{"apiVersion":"core.gardener.cloud/v1beta1","kind":"SHOOT","metadata":{"name":"a"}}`,
		"found no Shoot, ShootState":          "",
		"unexpected end of JSON":              string(w.Dump()[:5000]),
		"the list has no kind":                list[:strings.LastIndex(list, "\n- apiVersion")+1],
		"put a line with --- between":         list + list,
		"invalid YAML: line 2":                "a: b\n\t" + fixture.Canary + ": [",
		"invalid YAML: unknown anchor":        "a: *" + fixture.Canary,
		"invalid YAML: cannot decode":         "a: !!int " + fixture.Canary,
		"invalid YAML: invalid map key":       "? [" + fixture.Canary + "]\n: b",
		"invalid JSON in line 2":              "{\"a\":\n\"" + fixture.Canary + "\" \"b\"}",
		"not text":                            "\x1f\x8b\x08\x00\x00",
		"line 2 is not text in UTF-8":         "a: b\nc: caf\xe9",
		"an object has no kind":               strings.Replace(list, "  kind: Shoot\n", "", 1),
		"document 1 is text":                  "// saved today\n" + string(w.Dump()),
		"line 1 is not text":                  utf16(t, list, textunicode.LittleEndian, textunicode.IgnoreBOM),
		"with a byte order mark: save":        utf16(t, list, textunicode.BigEndian, textunicode.IgnoreBOM),
		"line 2: found character":             "\n```yaml\n" + list + "```\n",
		"a Markdown fence":                    "```\n" + string(w.Dump()) + "\n```",
		"invalid JSON in line 3":              "{}\n{}\n\x1a",
		"invalid YAML: control characters":    list + "\x1a",
		"starts with a byte order mark":       list + "---\n\ufeff" + list,
		"a Machine has no name":               `{"kind":"Machine"}`,
		"Worker shop differs from the one":    string(w.Dump()) + string(fixture.JSON(changed.Worker)),
		"belongs to seed seed-a":              string(fixture.JSON(w.Cluster())) + string(fixture.JSON(fixture.New().HandOver().Shoot)),
		"digest does not match":               strings.Replace(string(fixture.JSON(w.Export())), "node-1", "node-x", 1),
		"limit of YAML alias expansion":       laughs,
		"MiB with YAML aliases expanded":      "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 90) + "]",
		"limit of 500000 objects":             "[" + strings.Repeat("{},", inspect.MaxObjects) + "{}]",
		"past the limit of 500000 objects":    strings.Repeat("{}", inspect.MaxObjects+1),
		"limit of 8 levels of nested lists":   strings.Repeat("[", 20) + strings.Repeat("]", 20),
		"limit of 10000 levels of nesting":    strings.Repeat(`{"a":`, 20000),
	} {
		_, err := read([]byte(file))
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || strings.Contains(text, "\n") || strings.Contains(text, fixture.Canary[:7]) {
			t.Errorf("want one line with %q and no secret, got: %v", cause, err)
		}
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := file.ReadFiles([]string{file.Stdin}, false, fixture.Repeat("", " ", 4*file.MaxFileBytes, ""))
	if want := "standard input: past the limit of 256 MiB for one file"; fmt.Sprint(err) != want {
		t.Fatalf("got %v", err)
	}
}
