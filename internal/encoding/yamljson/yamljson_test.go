package yamljson

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const testMaxBytes = 16 << 20

// TestMain does what fixture.Seeded does, which imports this package.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "2000", "nofailfile": "true"} {
		if _, isSet := os.LookupEnv("RAPID_" + strings.ToUpper(name)); isSet {
			continue
		}
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// readWhole hands the text to the library as it is.
func readWhole(text string) ([][]byte, error) {
	return newReader(testMaxBytes, 0).parse(newChunk([]byte(text), 0), &jsonWriter{})
}

func checkReadInChunks(t rapid.TB, text string, chunkSize int) {
	t.Helper()
	want, wantErr := readWhole(text)
	got, err := newReader(testMaxBytes, chunkSize).read([]byte(text))
	if (err == nil) != (wantErr == nil) || !bytes.Equal(bytes.Join(got, newline), bytes.Join(want, newline)) {
		t.Fatalf("%q in chunks of %d:\ngot  %s, %v\nwant %s, %v", text, chunkSize, got, err, want, wantErr)
	}
}

func checkWriteInChunks(t rapid.TB, data []byte, chunkSize int) {
	t.Helper()
	value, err := decode(data)
	if err != nil {
		t.Fatal(err)
	}
	want, wantErr := marshal(value)
	got, err := fromJSON(data, chunkSize)
	if !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
		t.Fatalf("%s in chunks of %d: %v\n%s", data, chunkSize, err, cmp.Diff(string(want), string(got)))
	}
}

var samples = map[string]struct {
	text string
	// byItem says that the document needs no fallback.
	byItem bool
}{
	"a List":                        {"apiVersion: v1\nitems:\n- a: 1\n  b:\n  - c\n- d\nkind: List\n", true},
	"an indented sequence":          {"items:\n    - a: 1\n    -\n      b: 2\nkind: List", true},
	"sequences in mappings":         {"a:\n  b:\n  - 1\n  - 2\n  c:\n  - 3\nd:\n- - 4\n  - 5\n", true},
	"comments and blank lines":      {"# a\n- a: 1\n# - b\n\n  c: 2\n \n- d # e\n", true},
	"block scalars in items":        {"- |+\n  - a\n\n- >2\n    b\n  # c\n- |\n  d", true},
	"an anchor within an item":      {"- a: &x 1\n  b: *x\n- c\n", true},
	"flow style in items":           {"- {a: 1,\n  b: [2]}\n- []\n", true},
	"YAML 1.1 scalars":              {"- yes\n- 0o7\n- 010\n- 1_000\n- 2026-03-01\n- ~\n", true},
	"an anchor across items":        {"- &x a\n- *x\n", false},
	"an anchor defined again":       {"a: &x 1\nb:\n- &x 2\nc: *x\n", false},
	"an alias of a sequence":        {"a: &x\n- 1\n- 2\nb: *x\n", false},
	"a merge of a sequence":         {"<<:\n- a: 1\n- b: 2\n", false},
	"items in a block scalar":       {"a: |\n  - b\n  - c\n", false},
	"items in a plain scalar":       {"a: b\n  - c\n  - d\n", false},
	"items in a quoted scalar":      {"a: 'b\n- c\n- d'\n", false},
	"a quoted scalar across items":  {"- \"a\n- b\"\n- c\n", false},
	"a flow sequence across items":  {"- [a\n- b]\n", false},
	"a flow mapping at the margin":  {"- {a: 1,\nb: 2}\n", false},
	"a repeated key in an item":     {"- a\n- b: 1\n  b: 2\n", false},
	"a repeated key around items":   {"items:\n- a\n- b\nitems:\n- c\n", false},
	"too deep only with the prefix": {"a:\n b:\n - " + strings.Repeat("[", maxDepth-1) + strings.Repeat("]", maxDepth-1), false},
}

func TestReadByItem(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			_, err := newReader(testMaxBytes, 1).readByItem(newChunk([]byte(sample.text), 0))
			if (err == nil) != sample.byItem {
				t.Errorf("got %v, want it read by item: %t", err, sample.byItem)
			}
			for _, lineBreak := range []string{"\n", "\r\n", "\r", nextLine, lineSeparator} {
				checkReadInChunks(t, strings.ReplaceAll(sample.text, "\n", lineBreak), 1)
			}
		})
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	text := []byte("- [yes, No, on, 010, 0x1f, 1_000, 1e3, 1.50, 2026-03-01, 2026-03-01T12:00:00Z, ~, '1', 1:30]\n- {1: a, y: b}\n")
	want, err := yaml.YAMLToJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	got, err := newReader(testMaxBytes, 1).read(text)
	if err != nil || !bytes.Equal(got[0], want) {
		t.Fatalf("got %s, %v, want %s", got, err, want)
	}
}

func TestErrorsHaveTheLineInTheFile(t *testing.T) {
	small := strings.Repeat("- a: 1\n", 50)
	// A document of that many values is not parsed again as a whole.
	large := strings.Repeat("- '"+strings.Repeat("aaaaaaaaaaa,", maxValuesAtOnce/40)+"'\n", 50)
	for name, c := range map[string]struct{ text, want string }{
		"in a later document":     {small + "---\n" + small + "- a: b: c\n", "line 102: mapping values are not allowed"},
		"on the first line":       {small + "--- a: b: c\n", "line 51: mapping values are not allowed"},
		"in a large document":     {"a\n---\n" + large + "- a: b: c\n", "line 53: mapping values are not allowed"},
		"a key of an item":        {large + "- secret: 1\n  secret: 2\n", "line 52: a key is repeated"},
		"a key after large items": {"secret:\n" + large + "secret: 1\n", "line 52: a key is repeated"},
		"an anchor across items":  {"- &secret a\n" + large + "- *secret\n", "cannot be read one list item at a time"},
	} {
		_, err := newReader(testMaxBytes, 20).read([]byte(c.text))
		if message := fmt.Sprint(err); !strings.Contains(message, c.want) || strings.Contains(message, "secret") {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestALargeDumpMayBeParsedAtOnce(t *testing.T) {
	text := bytes.Repeat([]byte("  providerID: cloud:///vm-1\n"), 2*maxValuesAtOnce)
	if !newChunk(text, 0).fitsAtOnce() {
		t.Errorf("%d values in %d bytes do not fit", countValues(text), len(text))
	}
}

func TestLimits(t *testing.T) {
	texts := map[string]error{
		strings.Repeat("- a: b\n", maxValues/2+1):                   errTooManyValues,
		strings.Repeat("a: b\n", maxValuesAtOnce+1):                 errTooManyValues,
		"[" + strings.Repeat("aaaaaaaaaaa,", maxValuesAtOnce) + "]": errTooManyValuesAtOnce,
		strings.Repeat("- a\r", inspect.MaxObjects+2):               errTooManyObjects,
		strings.Repeat("---\n", inspect.MaxObjects+2):               errTooManyObjects,
		strings.Repeat("- ", maxDepth+1) + "a":                      errTooDeep,
	}
	for _, lineBreak := range []string{"\n", "\r", nextLine, lineSeparator, paragraphSeparator} {
		texts[strings.Repeat(lineBreak, maxValues+1)] = errTooManyValues
		texts[strings.Repeat("- a:"+lineBreak, maxValues/2+1)] = errTooManyValues
	}
	for text, want := range texts {
		if _, err := Documents([]byte(text), testMaxBytes); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", text, err, want)
		}
	}
}

func TestChunksShareTheLimitOnAliases(t *testing.T) {
	item := "- [&a " + strings.Repeat("x", defaultChunkSize) + strings.Repeat(", *a", 60) + "]\n"
	if _, err := Documents([]byte(item), testMaxBytes); err != nil {
		t.Fatal(err)
	}
	_, err := Documents([]byte(strings.Repeat(item, 5)), testMaxBytes)
	if want := "past the limit of 16 MiB with YAML aliases expanded"; fmt.Sprint(err) != want {
		t.Fatalf("got %v, want %s", err, want)
	}
}

// yamlLines generates text from fragments that open and close YAML's constructs, valid or not.
var yamlLines = rapid.Custom(func(t *rapid.T) string {
	indents := rapid.SampledFrom([]string{"", "", "", "  ", "  ", " ", "    ", "\t"})
	starts := rapid.SampledFrom([]string{"- ", "- ", "- ", "- ", "", "", "a: ", "b: ", "- c: ", "- - ", "? ", ": ", "<<: "})
	ends := rapid.SampledFrom([]string{"", "", "x", "x", "1", "|", "|+", ">-", "|1", `"x`, `x"`, "'", "[x", "x]", "{}", "&p", "&p x", "*p", "# x", "---", "...", "!!str"})
	lineBreaks := rapid.SampledFrom([]string{"\n", "\n", "\n", "\n\n", "\r\n", "\r", nextLine})
	var text strings.Builder
	for range rapid.IntRange(1, 6).Draw(t, "lines") {
		text.WriteString(indents.Draw(t, "indent") + starts.Draw(t, "start") + ends.Draw(t, "end") + lineBreaks.Draw(t, "break"))
	}
	return text.String()
})

var jsonStrings = rapid.Custom(func(t *rapid.T) string {
	parts := rapid.SampledFrom([]string{"a", "b", "1", "yes", " ", "\n", "\n\n", "- ", "---", ": ", "#", "'", `"`, "&a", "*a", "é", lineSeparator, strings.Repeat("long - ", 20)})
	return strings.Join(rapid.SliceOfN(parts, 0, 4).Draw(t, "parts"), "")
})

func jsonValues(depth int) *rapid.Generator[any] {
	scalars := rapid.OneOf(jsonStrings.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil))
	if depth == 0 {
		return scalars
	}
	inner := jsonValues(depth - 1)
	return rapid.OneOf(rapid.MapOfN(jsonStrings, inner, 0, 3).AsAny(), rapid.SliceOfN(inner, 0, 4).AsAny(), scalars)
}

func TestReadingInChunksEqualsReadingWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkReadInChunks(t, yamlLines.Draw(t, "text"), rapid.IntRange(1, 8).Draw(t, "chunkSize"))
	})
}

func TestWritingInChunksEqualsWritingWhole(t *testing.T) {
	values := jsonValues(4)
	rapid.Check(t, func(t *rapid.T) {
		data, err := json.MarshalIndent(values.Draw(t, "value"), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		chunkSize := rapid.IntRange(1, 50).Draw(t, "chunkSize")
		checkWriteInChunks(t, data, chunkSize)

		text, _ := fromJSON(data, chunkSize)
		documents, err := newReader(testMaxBytes, chunkSize).read(text)
		if err != nil || len(documents) != 1 || !apijson.Same(documents[0], data) {
			t.Fatalf("%s was read back as %s, %v", data, documents, err)
		}
	})
}

func TestContentThatYAMLWouldChangeNeedsJSON(t *testing.T) {
	for _, data := range []string{`{"<<":[1]}`, `{"a":[1,{"<<":1}]}`, `[1,123456789012345678901234567890]`, `{"a":1e999}`} {
		if got, err := FromJSON([]byte(data)); !errors.Is(err, ErrNeedsJSON) {
			t.Errorf("%s: got %s, %v", data, got, err)
		}
	}
}

func FuzzChunks(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text, uint8(0))
	}
	f.Add("%TAG !! tag:example.com,2000:\n---\n- !!int a\n...\n---\n- b\n--- c\n", uint8(0))
	f.Add(`{"a":{"b":[1,"c\n\n",{"d":[]}],"e\nf":[2]}}`, uint8(3))
	f.Fuzz(func(t *testing.T, text string, chunkSize uint8) {
		// The caller has decoded UTF-16, and removed the byte order mark.
		if text != strings.ToValidUTF8(text, "") || strings.HasPrefix(text, "\ufeff") {
			return
		}
		checkReadInChunks(t, text, int(chunkSize)+1)
		if json.Valid([]byte(text)) {
			checkWriteInChunks(t, []byte(text), int(chunkSize)+1)
		}
	})
}
