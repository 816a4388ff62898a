// Package jsonscan finds the boundaries of JSON values without decoding or copying them.
//
// Use it only where a benchmark shows that a decoder is too slow: decoding machine state and checking its
// limits, the webhook's requests, and work that is repeated for each item of a large list. Everywhere else,
// decode into a struct with apijson.Unmarshal.
//
// It does not validate. Callers either validate the input first, or pass the values to a decoder.
package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxPlain is the maximum length of the strings that PlainString accepts. Names and labels are far shorter.
const maxPlain = 1024

// Scanner is a position in a JSON text.
type Scanner struct {
	Data []byte
	Pos  int
}

// Peek skips white space and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.Pos < len(s.Data); s.Pos++ {
		if c := s.Data[s.Pos]; c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
			return c
		}
	}
	return 0
}

// Eat consumes c if it comes next.
func (s *Scanner) Eat(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.Pos++
	return true
}

// AtEnd reports whether only white space is left.
func (s *Scanner) AtEnd() bool {
	s.Peek()
	return s.Pos == len(s.Data)
}

var plainByte = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// PlainString consumes a short string of printable ASCII without escapes, which needs no decoding.
func (s *Scanner) PlainString() ([]byte, bool) {
	if s.Peek() != '"' {
		return nil, false
	}
	rest := s.Data[s.Pos+1:]
	i := 0
	for ; i+8 <= len(rest); i += 8 {
		if mask := nonPlainMask(binary.LittleEndian.Uint64(rest[i:])); mask != 0 {
			i += bits.TrailingZeros64(mask) / 8
			break
		}
	}
	for i < len(rest) && plainByte[rest[i]] {
		i++
	}
	if i == len(rest) || rest[i] != '"' || i > maxPlain {
		return nil, false
	}
	s.Pos += i + 2
	return rest[:i], true
}

// nonPlainMask tests eight bytes at once. The lowest set bit of the result is in the first byte that is not plain.
func nonPlainMask(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
	return (word | (word + ones) | (word - ones*' ') | (quotes - ones) | (backslashes - ones)) & highs
}

// Object consumes an object whose keys are plain strings. member must consume each value.
func (s *Scanner) Object(member func(key []byte) bool) bool {
	if !s.Eat('{') {
		return false
	}
	if s.Eat('}') {
		return true
	}
	for {
		key, ok := s.PlainString()
		if !ok || !s.Eat(':') || !member(key) {
			return false
		}
		if !s.Eat(',') {
			return s.Eat('}')
		}
	}
}

// Array consumes an array. element must consume each value.
func (s *Scanner) Array(element func() bool) bool {
	if !s.Eat('[') {
		return false
	}
	if s.Eat(']') {
		return true
	}
	for element() {
		if !s.Eat(',') {
			return s.Eat(']')
		}
	}
	return false
}

// Value consumes any value and returns it with the depth of its nesting. It is empty if none comes next.
func (s *Scanner) Value() (value []byte, depth int) {
	s.Peek()
	start := s.Pos
	open := 0
	for s.Pos < len(s.Data) {
		switch s.Data[s.Pos] {
		case '"':
			s.SkipString()
		case '{', '[':
			open++
			depth = max(depth, open)
			s.Pos++
		case '}', ']':
			if open == 0 {
				return s.Data[start:s.Pos], depth
			}
			open--
			s.Pos++
		case ',', ' ', '\n', '\t', '\r':
			if open == 0 {
				return s.Data[start:s.Pos], depth
			}
			s.Pos++
		default:
			s.Pos++
			continue
		}
		if open == 0 {
			break
		}
	}
	return s.Data[start:s.Pos], depth
}

// SkipString moves from an opening quote to just after the closing one, or to the end of the data.
func (s *Scanner) SkipString() {
	s.Pos++
	for {
		i := bytes.IndexByte(s.Data[s.Pos:], '"')
		if i < 0 {
			s.Pos = len(s.Data)
			return
		}
		s.Pos += i + 1
		slashes := 0
		for s.Data[s.Pos-2-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return
		}
	}
}
