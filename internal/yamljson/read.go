// Package yamljson converts between YAML, as kubectl reads and writes it, and JSON.
package yamljson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// maxNodes bounds a YAML file, which takes far more time and memory to parse than JSON does.
// The export of 51,000 machines has about 2.4 million.
const maxNodes = 3_000_000

// Documents converts each document to JSON. All together may take maxBytes, however aliases expand.
// Its errors never quote the input.
func Documents(data []byte, maxBytes int) ([][]byte, error) {
	nodes := 0
	for _, start := range []string{"\n", ",", "[", "{", "- - "} {
		nodes += bytes.Count(data, []byte(start))
	}
	if nodes > maxNodes {
		return nil, &inspect.LimitError{Limit: fmt.Sprintf("%d lines and values of YAML; use JSON", maxNodes)}
	}

	decoder := yamlv2.NewDecoder(bytes.NewReader(data))
	// Two dumps joined without --- repeat their keys, and the second would silently replace the first.
	decoder.SetStrict(true)
	var documents [][]byte
	for {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, describe(err)
		}
		if size(document, maxBytes) > maxBytes {
			return nil, &inspect.LimitError{Limit: fmt.Sprintf("%d MiB with YAML aliases expanded", maxBytes>>20)}
		}
		converted, err := appendJSON(nil, document, 0)
		if err != nil {
			return nil, err
		}
		maxBytes -= len(converted)
		documents = append(documents, converted)
	}
}

// size adds up the strings, and stops once they pass limit. Aliases share one string in memory.
func size(value any, limit int) (total int) {
	switch v := value.(type) {
	case string:
		return len(v)
	case []any:
		for _, element := range v {
			if total += size(element, limit); total > limit {
				break
			}
		}
	case map[any]any:
		for key, member := range v {
			if total += size(key, limit) + size(member, limit); total > limit {
				break
			}
		}
	}
	return total
}

// maxDepth leaves room for the lists and objects around a state.
const maxDepth = 2 * inspect.MaxDepth

func appendJSON(out []byte, value any, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, &inspect.LimitError{Limit: fmt.Sprintf("%d levels of nesting", maxDepth)}
	}
	switch v := value.(type) {
	case string:
		// Invalid UTF-8 is replaced, which is all that the error says.
		out, _ = jsontext.AppendQuote(out, v)
		return out, nil
	case []any:
		out = append(out, '[')
		for i, element := range v {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendJSON(out, element, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case map[any]any:
		return appendObject(out, v, depth)
	default:
		scalar, err := json.Marshal(v)
		if err != nil {
			return nil, errors.New("invalid YAML: it has a value that JSON cannot hold, such as .inf or .nan")
		}
		return append(out, scalar...), nil
	}
}

func appendObject(out []byte, object map[any]any, depth int) (_ []byte, err error) {
	members := make(map[string]any, len(object))
	for key, member := range object {
		name, ok := key.(string)
		if !ok {
			name = fmt.Sprint(key)
		}
		members[name] = member
	}
	out = append(out, '{')
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, key)
		if out, err = appendJSON(append(out, ':'), members[key], depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// describe keeps the parser's fixed phrases, and drops what it quotes from the input.
func describe(err error) error {
	var repeated *yamlv2.TypeError
	if errors.As(err, &repeated) {
		line, _, _ := strings.Cut(repeated.Errors[0], ":")
		return fmt.Errorf("invalid YAML: a key is repeated near %s; if dumps were joined, put a line with --- between them", line)
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(message, "excessive aliasing") {
		return &inspect.LimitError{Limit: "YAML alias expansion"}
	}
	if i := strings.IndexAny(message, "`'\":"); i >= 0 && !strings.HasPrefix(message, "line ") {
		message = strings.TrimSpace(message[:i])
	}
	return errors.New("invalid YAML: " + message)
}
