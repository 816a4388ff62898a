package redact

import (
	"slices"
	"strings"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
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
