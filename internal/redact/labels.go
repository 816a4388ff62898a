package redact

import (
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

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
