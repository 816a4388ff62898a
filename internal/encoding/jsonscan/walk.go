package jsonscan

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Members yields the members of an object in order, and nothing for any other value.
func Members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		s := Scanner{Data: object}
		for more := s.Eat('{'); more && s.Peek() == '"'; more = s.Eat(',') {
			key, _ := s.Value()
			if !s.Eat(':') {
				return
			}
			if value, _ := s.Value(); !yield(String(key), value) {
				return
			}
		}
	}
}

// Elements yields the elements of an array in order, and nothing for any other value.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s := Scanner{Data: array}
		s.Array(func() bool {
			value, _ := s.Value()
			return len(value) > 0 && yield(value)
		})
	}
}

// Find returns the value at a path of keys, or nil if it is absent or null.
func Find(value []byte, path ...string) []byte {
	for _, want := range path {
		object := value
		value = nil
		for key, member := range Members(object) {
			if key == want {
				value = member
				break
			}
		}
	}
	if IsNull(value) {
		return nil
	}
	return value
}

// IsNull reports whether a value is absent or null.
func IsNull(value []byte) bool {
	value = bytes.TrimSpace(value)
	return len(value) == 0 || string(value) == "null"
}

// String decodes a string, and returns "" for any other value.
func String(value []byte) string {
	s := Scanner{Data: value}
	if plain, ok := s.PlainString(); ok {
		return string(plain)
	}
	var text string
	if s.Peek() != '"' || json.Unmarshal(value, &text) != nil {
		return ""
	}
	return text
}

// CompactSize returns the length of a value without its white space.
func CompactSize(value []byte) (size int) {
	s := Scanner{Data: value}
	for !s.AtEnd() {
		start := s.Pos
		if value[start] == '"' {
			s.SkipString()
		} else {
			s.Pos++
		}
		size += s.Pos - start
	}
	return size
}
