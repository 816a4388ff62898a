package output

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape replaces characters that could control a terminal or disguise text with escape sequences.
func Escape(text string) string {
	if isPrintableASCII(text) || !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafeRune(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func unsafeRune(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
