package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/machinestate/machinestate/internal/yamljson"
)

// The formats that Data knows.
const (
	JSON = "json"
	YAML = "yaml"
	// JSONPath and GoTemplate are followed by a template.
	JSONPath   = "jsonpath="
	GoTemplate = "go-template="
)

// List is the top level of every document about shoots.
type List[T any] struct {
	Items []T `json:"items"`
}

// Data encodes a document in one of the formats above.
func Data[T any](format string, document T) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return nil, err
	}
	data := buffer.Bytes()
	if format != JSON && format != YAML {
		return executeTemplate(format, data)
	}
	data = escapeJSON(data)
	if format == YAML {
		return toYAML(data)
	}
	return data, nil
}

// toYAML returns the JSON, which is YAML too, if the YAML encoder would print unsafe characters unescaped.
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

// Raw writes data that Data or another encoder has made safe.
func (p *Printer) Raw(data []byte) { _, _ = p.out.Write(data) }
