// Package apijson decodes Kubernetes objects.
package apijson

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/jsonscan"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Unmarshal decodes as the API server does, with case-sensitive keys. Its errors name the place and
// never the value, which may be a secret.
func Unmarshal[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into, lenient)
	if isAboutTime(err) {
		*into = *new(T)
		err = json.Unmarshal(data, into, lenient, respeltTimes)
	}
	return describe(err, data)
}

func describe(err error, data []byte) error {
	var semantic *json.SemanticError
	var syntactic *jsontext.SyntacticError
	switch {
	case errors.As(err, &semantic) && isAboutTime(err):
		return fmt.Errorf("%s is no time like 2026-03-01T12:00:00Z", semantic.JSONPointer)
	case semantic != nil:
		return fmt.Errorf("%s has the wrong type or form: want %v", cmp.Or(semantic.JSONPointer, "the value"), semantic.GoType)
	case errors.As(err, &syntactic):
		if strings.Contains(syntactic.Err.Error(), "max depth") {
			return errors.New("past the limit of 10000 levels of nesting")
		}
		return fmt.Errorf("invalid JSON in line %d", 1+bytes.Count(data[:min(int(syntactic.ByteOffset), len(data))], []byte("\n")))
	default:
		return err
	}
}

// Parse is Unmarshal into a new object.
func Parse[T any](data []byte) (*T, error) {
	object := new(T)
	return object, Unmarshal(data, object)
}

// KeyOf returns an object's namespace and name without decoding the rest, for lists of which most is skipped.
func KeyOf(object []byte) types.NamespacedName {
	metadata := jsonscan.Find(object, "metadata")
	return types.NamespacedName{Namespace: jsonscan.String(jsonscan.Find(metadata, "namespace")), Name: jsonscan.String(jsonscan.Find(metadata, "name"))}
}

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
			return nil, errors.New("the JSON ends too early: the file was cut short")
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, describe(err, data)
		}
		end := int(decoder.InputOffset())
		values = append(values, data[end-len(value):end])
	}
}

// Same reports whether two values are the same but for spacing and the order of keys.
func Same(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	// Most pairs that differ do so in length, which is far cheaper to tell. Escapes can hide equality.
	if jsonscan.CompactSize(a) != jsonscan.CompactSize(b) && bytes.IndexByte(a, '\\') < 0 && bytes.IndexByte(b, '\\') < 0 {
		return false
	}
	left, right := jsontext.Value(a).Clone(), jsontext.Value(b).Clone()
	return left.Canonicalize() == nil && right.Canonicalize() == nil && bytes.Equal(left, right)
}
