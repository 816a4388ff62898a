package redact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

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

// matching compiles the pattern at its first use, since every start of the plugin would pay for it.
func matching(pattern string) textRule {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") })
	return keepIf(func(text string) bool { return compiled().MatchString(text) })
}

var (
	boolText  = keepIf(func(text string) bool { _, err := strconv.ParseBool(text); return err == nil })
	timestamp = keepIf(func(text string) bool { _, err := time.Parse(time.RFC3339, text); return err == nil })
	duration  = keepIf(func(text string) bool { _, err := time.ParseDuration(text); return err == nil })
	digits    = matching(`\d{1,10}`)
	amount    = matching(`\d{1,19}(\.\d{1,9})?([KMGTPE]i?|[kmun%]|e\d{1,2})?`)
	version   = matching(`v?\d{1,5}(\.\d{1,8}){0,3}([-+][0-9a-z.+-]{1,64})?`)
)

// message keeps of another program's text only the phrases that a verdict looks for.
func message(_ *redactor, text string) string {
	if text == "" {
		return ""
	}
	phrases := slices.DeleteFunc(append(inspect.DecidingPhrases(), "["+validate.DuplicateState+"]"), func(phrase string) bool {
		return !strings.Contains(text, phrase)
	})
	return strings.Join(append([]string{"(" + placeholder + ")"}, phrases...), " ")
}
