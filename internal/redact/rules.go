package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// placeholder stands for a text that is left out, and is the key of a stand-in for several fields.
const placeholder = "redacted"

// redactor numbers the values that it replaces, so that equal ones stay equal. Unlike a digest, a number gives
// nothing to test a guess against.
type redactor struct {
	numbers map[string]int
	// machines has the names of the Machines of the shoot that is being redacted.
	machines map[string]bool
	// isBlank gives every value the same stand-in, and leaves out those for several fields.
	isBlank bool
}

func newRedactor() *redactor { return &redactor{numbers: map[string]int{}} }

// standIn returns a text that is valid as a name, and as the key and the value of a label. It keeps "".
func (r *redactor) standIn(text string) string {
	switch {
	case text == "":
		return ""
	case r.isBlank:
		return placeholder
	case r.numbers[text] == 0:
		r.numbers[text] = len(r.numbers) + 1
	}
	return placeholder + "-" + strconv.Itoa(r.numbers[text])
}

// standInForJSON does not depend on the order of keys, or on white space.
func (r *redactor) standInForJSON(value []byte) string {
	canonical := jsontext.Value(value).Clone()
	// A value with a duplicate key is compared by its bytes.
	_ = canonical.Canonicalize(jsontext.AllowInvalidUTF8(true))
	return r.standIn("\x00" + string(canonical))
}

// textRule returns what a dump has in place of a text.
type textRule func(r *redactor, text string) string

// name keeps a text as it is. It is for the names and IDs that docs/formats.md lists, and for nothing else.
func name(_ *redactor, text string) string { return text }

// hidden keeps only which texts are equal.
func hidden(r *redactor, text string) string { return r.standIn(text) }

func keepIf(isSafe func(string) bool) textRule {
	return func(r *redactor, text string) string {
		if isSafe(text) {
			return text
		}
		return r.standIn(text)
	}
}

func oneOf[T ~string](values ...T) textRule {
	return keepIf(func(text string) bool { return slices.Contains(values, T(text)) })
}

func matching(pattern string) textRule {
	return keepIf(regexp.MustCompile("^(" + pattern + ")$").MatchString)
}

var (
	boolText  = keepIf(func(text string) bool { _, err := strconv.ParseBool(text); return err == nil })
	timestamp = keepIf(func(text string) bool { _, err := time.Parse(time.RFC3339, text); return err == nil })
	duration  = keepIf(func(text string) bool { _, err := time.ParseDuration(text); return err == nil })
	digits    = matching(`\d{1,10}`)
	amount    = matching(`\d{1,19}(\.\d{1,9})?([KMGTPE]i?|[kmun%]|e\d{1,2})?`)
	version   = matching(`v?\d{1,5}(\.\d{1,8}){0,3}([-+][0-9a-z.+-]{1,64})?`)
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

// keys is an allow-list of labels or annotations.
type keys map[string]textRule

// only keeps the listed keys, and leaves out the others.
func (k keys) only(r *redactor, value []byte) []byte {
	var kept [][]byte
	for _, m := range sortedMembers(value) {
		if rule := k[m.key]; rule != nil {
			kept = appendMember(kept, m.key, quote(rule(r, jsonscan.String(m.value))))
		}
	}
	return enclose('{', kept, '}')
}

// each has a stand-in for each other key and for its value, so that selectors and comparisons give the same result.
func (k keys) each(r *redactor, value []byte) []byte {
	var kept [][]byte
	hasOthers := false
	for _, m := range sortedMembers(value) {
		key, rule := k.lookUp(r, m.key)
		if r.isBlank && key == placeholder {
			hasOthers = true
			continue
		}
		kept = appendMember(kept, key, quote(rule(r, jsonscan.String(m.value))))
	}
	if hasOthers {
		kept = appendMember(kept, placeholder, quote(placeholder))
	}
	return enclose('{', kept, '}')
}

func (k keys) lookUp(r *redactor, key string) (string, textRule) {
	if rule := k[key]; rule != nil {
		return key, rule
	}
	return r.standIn(key), hidden
}

// selector returns the fields of a selector of these labels.
func (k keys) selector() fields {
	operator := text(oneOf("In", "NotIn", "Exists", "DoesNotExist"))
	requirement := func(r *redactor, value []byte) []byte {
		key, rule := k.lookUp(r, jsonscan.String(jsonscan.Find(value, "key")))
		return object(fields{
			"key": func(*redactor, []byte) []byte { return quote(key) }, "operator": operator,
			"values": listOf(func(r *redactor, value []byte) []byte { return quote(rule(r, jsonscan.String(value))) }),
		})(r, value)
	}
	return fields{"matchLabels": k.each, "matchExpressions": listOf(requirement)}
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
