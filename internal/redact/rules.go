package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// rule returns what a dump has in place of a JSON value, or nil for nothing.
type rule func(r *redactor, value []byte) []byte

// text is the rule for a string.
func text(rule textRule) rule {
	return func(r *redactor, value []byte) []byte {
		if kept := rule(r, jsonscan.String(value)); kept != "" {
			return quote(kept)
		}
		return nil
	}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

// scalar keeps a number, true or false.
func scalar(_ *redactor, value []byte) []byte {
	if bytes.ContainsAny(value[:1], `"{[n`) {
		return nil
	}
	return value
}

// either takes the first rule that keeps something.
func either(first, second rule) rule {
	return func(r *redactor, value []byte) []byte {
		if kept := first(r, value); kept != nil {
			return kept
		}
		return second(r, value)
	}
}

// nothing is for a field that no comparison looks at.
func nothing(*redactor, []byte) []byte { return nil }

// present keeps an object also if none of its fields is kept.
func present(inner rule) rule {
	return either(inner, func(_ *redactor, value []byte) []byte {
		if value[0] != '{' {
			return nil
		}
		return []byte("{}")
	})
}

func listOf(item rule) rule {
	return func(r *redactor, value []byte) []byte {
		var items [][]byte
		for element := range jsonscan.Elements(value) {
			if kept := item(r, element); kept != nil {
				items = append(items, kept)
			}
		}
		return enclose('[', items, ']')
	}
}

// where keeps only the objects whose field has one of the values.
func where[T ~string](field string, values []T, inner rule) rule {
	return func(r *redactor, value []byte) []byte {
		if !slices.Contains(values, T(jsonscan.String(jsonscan.Find(value, field)))) {
			return nil
		}
		return inner(r, value)
	}
}

// fields is an allow-list.
type fields map[string]rule

// object keeps the listed fields, and leaves out the others.
func object(allowed fields) rule { return allowed.rule(false) }

// compared is object for what is compared as a whole. One stand-in takes the place of the other fields.
func compared(allowed fields) rule { return allowed.rule(true) }

func (f fields) rule(standsIn bool) rule {
	// Gardener's decoder of stored state ignores the case of keys, and merges the values of a repeated one.
	byLowerCase := map[string]rule{}
	for key, rule := range f {
		byLowerCase[strings.ToLower(key)] = rule
	}
	return func(r *redactor, value []byte) []byte {
		var kept, others [][]byte
		for _, m := range sortedMembers(value) {
			if rule := byLowerCase[strings.ToLower(m.key)]; rule != nil {
				kept = appendMember(kept, m.key, rule(r, m.value))
			} else if standsIn && !isEmpty(m.value) {
				others = appendMember(others, m.key, m.value)
			}
		}
		return enclose('{', r.appendStandIn(kept, others), '}')
	}
}

// appendStandIn adds one member in place of the others, if there are any.
func (r *redactor) appendStandIn(kept, others [][]byte) [][]byte {
	if len(others) == 0 || r.isBlank {
		return kept
	}
	return appendMember(kept, placeholder, quote(r.standInForJSON(enclose('{', others, '}'))))
}

type member struct {
	key   string
	value []byte
}

// sortedMembers makes equal objects give equal bytes. It keeps the order of repeated keys.
func sortedMembers(object []byte) (members []member) {
	for key, value := range jsonscan.Members(object) {
		members = append(members, member{key, value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(strings.ToLower(a.key), strings.ToLower(b.key)) })
	return members
}

func appendMember(members [][]byte, key string, value []byte) [][]byte {
	if value == nil {
		return members
	}
	return append(members, slices.Concat(quote(key), []byte(":"), value))
}

// enclose returns nil if there are no items.
func enclose(opening byte, items [][]byte, closing byte) []byte {
	if len(items) == 0 {
		return nil
	}
	return slices.Concat([]byte{opening}, bytes.Join(items, []byte(",")), []byte{closing})
}

// isEmpty reports whether a value has only what one encoder writes and another omits.
func isEmpty(value []byte) bool {
	switch value[0] {
	case '{':
		for _, member := range jsonscan.Members(value) {
			if !isEmpty(member) {
				return false
			}
		}
		return true
	case '[':
		return jsonscan.CompactSize(value) == len("[]")
	default:
		return jsonscan.IsNull(value) || string(value) == `""`
	}
}

// apply encodes a value, and applies the rule to it.
func apply[T any](r *redactor, rule rule, value T) []byte {
	// The values are API objects that were decoded from JSON.
	data, _ := json.Marshal(value)
	return rule(r, data)
}
