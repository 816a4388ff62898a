package jsonscan

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestPlainStringWithEveryByteAtEveryOffset(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			text := []byte(strings.Repeat("a", 20))
			text[at] = byte(c)
			s := Scanner{Data: []byte(`"` + string(text) + `"`)}
			got, ok := s.PlainString()
			want := text
			if c == '"' {
				want = text[:at]
			}
			wantOK := c >= ' ' && c <= '~' && c != '\\'
			if ok != wantOK || (ok && !bytes.Equal(got, want)) {
				t.Fatalf("byte %#x at %d: got %q, %v", c, at, got, ok)
			}
		}
	}
}

func TestFind(t *testing.T) {
	document := []byte(`{ "a\\": "}\\\\", "b": [1, {"c": "]\""}], "\u0064": { "e" : -1.5e3 }, "f": null }`)
	for path, want := range map[string]string{`a\`: `"}\\\\"`, "b": `[1, {"c": "]\""}]`, "d/e": "-1.5e3", "f": "", "b/c": "", "g": ""} {
		if got := Find(document, strings.Split(path, "/")...); string(got) != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, document); err != nil || CompactSize(document) != compact.Len() {
		t.Errorf("got %d, want %d: %v", CompactSize(document), compact.Len(), err)
	}
}

// The scanner splits valid JSON as encoding/json does, and survives anything else.
func FuzzWalk(f *testing.F) {
	f.Add([]byte(`{ "a\\": "}\\\\", "b": [1, {"c": "]\""}], "\u0064": { "e" : -1.5e3 }, "f": null }`))
	f.Add([]byte(` [ "x", [], {}, true ] `))
	f.Fuzz(func(t *testing.T, data []byte) {
		members := map[string]json.RawMessage{}
		for key, value := range Members(data) {
			members[key] = value
		}
		elements, size := slices.Collect(Elements(data)), CompactSize(data)
		var compact bytes.Buffer
		if json.Compact(&compact, data) != nil {
			return
		}
		// For a value of the other type, these stay empty.
		var wantMembers map[string]json.RawMessage
		var wantElements []json.RawMessage
		_, _ = json.Unmarshal(data, &wantMembers), json.Unmarshal(data, &wantElements)
		sameMembers := maps.EqualFunc(members, wantMembers, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
		sameElements := slices.EqualFunc(elements, wantElements, func(a []byte, b json.RawMessage) bool { return bytes.Equal(a, b) })
		if !sameMembers || !sameElements || size != compact.Len() {
			t.Fatalf("got members %q, elements %q and size %d", members, elements, size)
		}
	})
}
