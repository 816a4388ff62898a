package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/machinestate/machinestate/internal/encoding/yamljson"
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
	if format == YAML {
		text, err := toYAML(document)
		// JSON is valid YAML too. It can hold any content, and escapes all unsafe characters.
		isUnsafe := func(r rune) bool { return r != '\n' && unsafeRune(r) }
		if !errors.Is(err, yamljson.ErrNeedsJSON) && !bytes.ContainsFunc(text, isUnsafe) {
			return text, err
		}
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return nil, err
	}
	if format == JSON || format == YAML {
		return EscapeJSON(buffer.Bytes()), nil
	}
	return executeTemplate(format, buffer.Bytes())
}

// ReadableData is Data for a document that the plugin reads back. Past the limits on YAML, it returns JSON.
func ReadableData[T any](format string, document T) ([]byte, error) {
	text, err := Data(format, document)
	if format == YAML && !yamljson.WithinLimits(text) {
		return Data(JSON, document)
	}
	return text, err
}

// toYAML starts from compact JSON, because indented JSON would double the memory for a large state.
func toYAML[T any](document T) ([]byte, error) {
	data, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return yamljson.FromJSON(data)
}

// EscapeJSON escapes the unsafe characters that JSON allows in a string.
func EscapeJSON(data []byte) []byte {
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
