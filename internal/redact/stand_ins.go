package redact

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// placeholder stands for a text that is left out, and is the key of a stand-in for several fields.
const placeholder = "redacted"

// redactor numbers the values that it replaces, so that equal ones stay equal. Unlike a digest, a number gives
// nothing to test a guess against.
type redactor struct {
	numbers map[string]int
	// isMachineName is for the shoot that is being redacted, and may be nil.
	isMachineName func(string) bool
	// isBlank gives every value the same stand-in, and leaves out those for several fields. See compare.go.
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
