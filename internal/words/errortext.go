package words

import (
	"regexp"
	"strings"
)

var (
	// quotedData is where an error begins to quote an object, a list of bytes or a PEM block.
	quotedData = regexp.MustCompile(`\{|map\[|\[\d+ \d+ |-----BEGIN`)
	// secretLabel comes before a value that it calls secret. Nothing tells where that value ends. A bare
	// secret "NAME" names an object.
	secretLabel = regexp.MustCompile(`(?i)(?:passw|pwd|secret|token|key|credential|authorization)[\w.-]*\\?["']? ?[:=] ?` +
		`|(?:[\w-](?:secret|key)|token|password) (?:\\?["']|is )|bearer `)
	// userInfo is the user and password of a URL.
	userInfo = regexp.MustCompile(`://[^\s/@]+@`)
	// encoded is a run of base64 or hex that is too long for a word or a name.
	encoded = regexp.MustCompile(`[A-Za-z0-9+/_=]{24,}`)
)

// ErrorText makes another program's error safe to show. Such an error can quote a whole ShootState or a
// provider's credentials, so it keeps the text up to any quoted data or secret, and hides what looks like a key.
func ErrorText(text string) string {
	text = strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")
	if at := quotedData.FindStringIndex(text); at != nil {
		text = text[:at[0]] + "..."
	}
	if at := secretLabel.FindStringIndex(text); at != nil {
		text = text[:at[1]] + "..."
	}
	text = userInfo.ReplaceAllString(text, "://...@")
	text = encoded.ReplaceAllStringFunc(text, func(run string) string {
		if strings.ContainsAny(run, "0123456789+=/") {
			return "..."
		}
		return run
	})
	return Clip(text, 400)
}
