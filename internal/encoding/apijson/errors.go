package apijson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// describe says why data cannot be decoded. The decoder's own errors quote the input.
func describe(data []byte, decode func([]byte) error) error {
	values, err := Split(data)
	if err != nil {
		return err
	}
	if len(values) != 1 {
		return errors.New("it is not one JSON value")
	}
	invalid := field{value: values[0]}.findInvalid(decode)
	path := cmp.Or(invalid.path, "the value")
	err = decode(invalid.document(invalid.value))
	if _, isTime := errors.AsType[*time.ParseError](err); isTime {
		return fmt.Errorf("%s is not an RFC 3339 time, such as 2026-03-01T12:00:00Z", path)
	}
	wrongType, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !isWrongType:
		return fmt.Errorf("%s has an invalid value", path)
	case wrongType.Type.Kind() == reflect.Struct:
		return fmt.Errorf("%s must be an object", path)
	default:
		return fmt.Errorf("%s has the wrong type or form: want %v", path, wrongType.Type)
	}
}

// field is a value with the JSON that makes a document of it alone.
type field struct {
	path, before, after string
	value               []byte
}

func (f field) document(value []byte) []byte {
	return slices.Concat([]byte(f.before), value, []byte(f.after))
}

// findInvalid returns the innermost field that fails on its own. The decoder does not say where a time, a
// duration or a quantity has failed.
func (f field) findInvalid(decode func([]byte) error) field {
	empty := map[byte]string{'{': "{}", '[': "[]"}[f.value[0]]
	if empty == "" || decode(f.document([]byte(empty))) != nil {
		return f
	}
	for key, value := range jsonscan.Members(f.value) {
		quoted, _ := json.Marshal(key)
		member := field{f.path + "/" + key, f.before + "{" + string(quoted) + ":", "}" + f.after, value}
		if decode(member.document(value)) != nil {
			return member.findInvalid(decode)
		}
	}
	index := 0
	for value := range jsonscan.Elements(f.value) {
		element := field{f.path + "/" + strconv.Itoa(index), f.before + "[", "]" + f.after, value}
		if decode(element.document(value)) != nil {
			return element.findInvalid(decode)
		}
		index++
	}
	return f
}

func describeSyntax(err error, data []byte) error {
	syntactic, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	if strings.Contains(syntactic.Err.Error(), "max depth") {
		return errors.New("past the limit of 10000 levels of nesting")
	}
	before := data[:min(int(syntactic.ByteOffset), len(data))]
	return fmt.Errorf("invalid JSON in line %d", 1+bytes.Count(before, []byte("\n")))
}
