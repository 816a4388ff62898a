package yamljson

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// ErrNeedsJSON is returned by FromJSON for content that the library would change.
var ErrNeedsJSON = errors.New("YAML's block style would change the content")

// FromJSON converts JSON, which must be valid, to YAML with sorted keys.
func FromJSON(data []byte) ([]byte, error) { return fromJSON(data, defaultChunkSize) }

type writer struct {
	chunkSize int
	// chunks are by placeholder.
	chunks map[string]arrayChunk
}

// arrayChunk is consecutive elements of an array.
type arrayChunk struct {
	elements [][]byte
	// depth is the number of objects around the array.
	depth int
}

// fromJSON encodes the outline, and replaces the line of each placeholder with its items.
func fromJSON(data []byte, chunkSize int) ([]byte, error) {
	w := &writer{chunkSize: chunkSize, chunks: map[string]arrayChunk{}}
	outline, err := w.outline(bytes.TrimSpace(data), 0)
	if err != nil {
		return nil, err
	}
	text, err := marshal(outline)
	if err != nil {
		return nil, err
	}
	lines, err := convertAll(slices.Collect(bytes.Lines(text)), func(line []byte) ([]byte, error) {
		if c, ok := w.chunks[string(bytes.Trim(line, " -\n"))]; ok {
			return c.marshal()
		}
		return line, nil
	})
	return bytes.Join(lines, nil), err
}

// outline decodes a value, with placeholders for the elements of its outermost arrays.
func (w *writer) outline(value []byte, depth int) (any, error) {
	switch value[0] {
	case '[':
		return w.splitArray(value, depth), nil
	case '{':
		object := map[string]any{}
		for key, member := range jsonscan.Members(value) {
			var err error
			if isSimpleKey(key) {
				object[key], err = w.outline(member, depth+1)
			} else {
				object[key], err = decode(member)
			}
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	default:
		return decode(value)
	}
}

// isSimpleKey reports whether the library writes the key on one line, and without a "?".
func isSimpleKey(key string) bool {
	const maxLength = 128
	return len(key) <= maxLength && !strings.ContainsAny(key, "\n\r"+nextLine+lineSeparator+paragraphSeparator)
}

func (w *writer) splitArray(array []byte, depth int) []string {
	placeholders := []string{}
	var name string
	size := w.chunkSize
	for element := range jsonscan.Elements(array) {
		if size >= w.chunkSize {
			name = placeholder(len(w.chunks))
			placeholders = append(placeholders, name)
			size = 0
		}
		w.chunks[name] = arrayChunk{elements: append(w.chunks[name].elements, element), depth: depth}
		size += len(element)
	}
	return placeholders
}

// marshal encodes the items at their depth, which decides the indentation and where long lines are folded.
func (c arrayChunk) marshal() ([]byte, error) {
	value, err := decode(slices.Concat([]byte("["), bytes.Join(c.elements, []byte(",")), []byte("]")))
	if err != nil {
		return nil, err
	}
	for range c.depth {
		value = map[string]any{"k": value}
	}
	text, err := marshal(value)
	for range c.depth {
		_, text, _ = bytes.Cut(text, newline)
	}
	return text, err
}

func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err
}

func marshal(value any) ([]byte, error) {
	if needsJSON(value) {
		return nil, ErrNeedsJSON
	}
	return yamlv2.Marshal(value)
}

// needsJSON looks for what the library encodes incorrectly: the merge key, integers beyond 64 bits, and -0.
func needsJSON(value any) bool {
	switch v := value.(type) {
	case json.Number:
		if _, err := v.Int64(); err == nil {
			return v == "-0"
		}
		_, err := v.Float64()
		return err != nil || !strings.ContainsAny(v.String(), ".eE")
	case []any:
		return slices.ContainsFunc(v, needsJSON)
	case map[string]any:
		for key, member := range v {
			if key == "<<" || needsJSON(member) {
				return true
			}
		}
	}
	return false
}
