package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/client-go/util/jsonpath"

	"github.com/machinestate/machinestate/internal/yamljson"
)

// The formats that Data knows.
const (
	JSON     = "json"
	YAML     = "yaml"
	JSONPath = "jsonpath="
)

// List is the top level of every document about shoots.
type List[T any] struct {
	Items []T `json:"items"`
}

// Data encodes a document as json, yaml or jsonpath=TEMPLATE.
func Data[T any](format string, document T) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return nil, err
	}
	data := buffer.Bytes()
	if template, ok := strings.CutPrefix(format, JSONPath); ok {
		return evaluate(template, data)
	}
	if data = escapeJSON(data); format == YAML {
		return toYAML(data)
	}
	return data, nil
}

// toYAML stays with JSON for text with characters that YAML's encoder would print as they are.
func toYAML(data []byte) ([]byte, error) {
	converted, err := yamljson.FromJSON(data)
	if err == nil && bytes.ContainsFunc(converted, func(r rune) bool { return r != '\n' && unsafeRune(r) }) {
		return data, nil
	}
	return converted, err
}

// escapeJSON escapes the unsafe characters that JSON allows in a string.
func escapeJSON(data []byte) []byte {
	needsEscape := func(r rune) bool { return r >= unicode.MaxASCII && unsafeRune(r) }
	if !bytes.ContainsFunc(data, needsEscape) {
		return data
	}
	var escaped []byte
	for _, r := range string(data) {
		if needsEscape(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

// ParseJSONPath checks a template before any work is done.
func ParseJSONPath(template string) (*jsonpath.JSONPath, error) {
	path := jsonpath.New("output").AllowMissingKeys(true)
	if err := path.Parse(template); err != nil || template == "" {
		return nil, fmt.Errorf("invalid jsonpath template %q: %w", template, cmp.Or(err, errors.New("it is empty")))
	}
	return path, nil
}

func evaluate(template string, data []byte) ([]byte, error) {
	path, err := ParseJSONPath(template)
	if err != nil {
		return nil, err
	}
	var document any
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = path.Execute(&out, escapeStrings(document))
	return out.Bytes(), err
}

// escapeStrings escapes the values, so that the template's own line breaks stay.
func escapeStrings(value any) any {
	switch v := value.(type) {
	case string:
		return Escape(v)
	case float64:
		// jsonpath would print 1000000 as 1e+06.
		if v == math.Trunc(v) {
			return int64(v)
		}
	case []any:
		for i := range v {
			v[i] = escapeStrings(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = escapeStrings(v[key])
		}
	}
	return value
}

// Raw writes data that Data or another encoder has made safe.
func (p *Printer) Raw(data []byte) { _, _ = p.out.Write(data) }
