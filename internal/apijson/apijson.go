// Package apijson decodes Kubernetes objects.
package apijson

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/jsonscan"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Unmarshal decodes as the API server does, with case-sensitive keys. Its errors name the field and
// never the value, which may be a secret.
func Unmarshal[T any](data []byte, into *T) error {
	return redact(json.Unmarshal(data, into, lenient), data)
}

var timeTypes = []reflect.Type{reflect.TypeFor[metav1.Time](), reflect.TypeFor[*metav1.Time](), reflect.TypeFor[time.Time]()}

// redact replaces the decoder's errors, which quote the input.
func redact(err error, data []byte) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		field := cmp.Or(semantic.JSONPointer, "the value")
		if slices.Contains(timeTypes, semantic.GoType) {
			return fmt.Errorf("%s is not an RFC 3339 time, such as 2026-03-01T12:00:00Z", field)
		}
		if t := semantic.GoType; t != nil && t.Kind() == reflect.Struct && t.Name() == "" {
			return fmt.Errorf("%s must be an object", field)
		}
		return fmt.Errorf("%s has the wrong type or form: want %v", field, semantic.GoType)
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Contains(syntactic.Err.Error(), "max depth") {
			return errors.New("past the limit of 10000 levels of nesting")
		}
		before := data[:min(int(syntactic.ByteOffset), len(data))]
		return fmt.Errorf("invalid JSON in line %d", 1+bytes.Count(before, []byte("\n")))
	}
	return err
}

// Parse is Unmarshal into a new object.
func Parse[T any](data []byte) (*T, error) {
	object := new(T)
	return object, Unmarshal(data, object)
}

// KeyOf returns an object's namespace and name without decoding the rest. It runs for every item of a list.
func KeyOf(object []byte) types.NamespacedName {
	metadata := jsonscan.Find(object, "metadata")
	return types.NamespacedName{
		Namespace: jsonscan.String(jsonscan.Find(metadata, "namespace")),
		Name:      jsonscan.String(jsonscan.Find(metadata, "name")),
	}
}

// Size returns the length of a value without its white space.
func Size(value []byte) int { return jsonscan.CompactSize(value) }

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(lenient) }

// Split returns the values of a stream of JSON, as parts of data.
func Split(data []byte) ([][]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
	var values [][]byte
	for {
		value, err := decoder.ReadValue()
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("unexpected end of JSON: the file is truncated")
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, redact(err, data)
		}
		end := int(decoder.InputOffset())
		values = append(values, data[end-len(value):end])
	}
}

// Same reports whether two values are equal apart from white space and the order of keys.
func Same(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	// Comparing lengths is much cheaper, and the webhook does this for each update. Escapes change the length.
	if jsonscan.CompactSize(a) != jsonscan.CompactSize(b) && bytes.IndexByte(a, '\\') < 0 && bytes.IndexByte(b, '\\') < 0 {
		return false
	}
	left, right := jsontext.Value(a).Clone(), jsontext.Value(b).Clone()
	return left.Canonicalize() == nil && right.Canonicalize() == nil && bytes.Equal(left, right)
}
