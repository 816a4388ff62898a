// Package apijson decodes Kubernetes objects, and builds JSON patches for them.
package apijson

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Unmarshal decodes with the API server's decoder. Its errors name the field and never the value, which may
// be a secret.
func Unmarshal[T any](data []byte, into *T) error {
	if err := utiljson.Unmarshal(data, into); err != nil {
		return describe(data, func(part []byte) error { return utiljson.Unmarshal(part, new(T)) })
	}
	return nil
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
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(lenient...) }

// Split returns the values of a stream of JSON, as parts of data.
func Split(data []byte) ([][]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient...)
	var values [][]byte
	for {
		value, err := decoder.ReadValue()
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("unexpected end of JSON: the file is truncated")
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, describeSyntax(err, data)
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
