package yamljson

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonItems is a chunk of items as JSON, without the brackets.
type jsonItems struct {
	text []byte
	// depth is how deep the values are nested below their sequence.
	depth int
}

// jsonWriter encodes what the YAML library has decoded as JSON with sorted keys.
type jsonWriter struct {
	// pending has the items for each placeholder that has not been written yet.
	pending map[string]jsonItems
	deepest int
}

func (w *jsonWriter) append(out []byte, value any, depth int) ([]byte, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	w.deepest = max(w.deepest, depth)
	switch v := value.(type) {
	case string:
		return appendString(out, v), nil
	case []any:
		return w.appendArray(out, v, depth)
	case map[any]any:
		return w.appendObject(out, v, depth)
	default:
		scalar, err := json.Marshal(v)
		if err != nil {
			return nil, &syntaxError{problem: "it has a value that JSON cannot represent, such as .inf or .nan"}
		}
		return append(out, scalar...), nil
	}
}

func (w *jsonWriter) appendArray(out []byte, array []any, depth int) (_ []byte, err error) {
	out = append(out, '[')
	for i, element := range array {
		if i > 0 {
			out = append(out, ',')
		}
		name, _ := element.(string)
		if items, ok := w.pending[name]; ok {
			if depth+items.depth > maxDepth {
				return nil, errTooDeep
			}
			delete(w.pending, name)
			out = append(out, items.text...)
		} else if out, err = w.append(out, element, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func (w *jsonWriter) appendObject(out []byte, object map[any]any, depth int) (_ []byte, err error) {
	type member struct {
		name  string
		value any
	}
	members := make([]member, 0, len(object))
	for key, value := range object {
		name, ok := key.(string)
		if !ok {
			name = fmt.Sprint(key)
		}
		members = append(members, member{name, value})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })

	out = append(out, '{')
	for i, m := range members {
		if i > 0 {
			// 1 and "1" are different keys in YAML only.
			if m.name == members[i-1].name {
				return nil, &syntaxError{problem: repeatedKey}
			}
			out = append(out, ',')
		}
		out = append(appendString(out, m.name), ':')
		if out, err = w.append(out, m.value, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func appendString(out []byte, text string) []byte {
	// The only error is for invalid UTF-8, which is replaced.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
