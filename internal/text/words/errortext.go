package words

import (
	"regexp"
	"strings"
)

var (
	// quotedData matches the start of a quoted object, list of bytes or PEM block.
	quotedData = regexp.MustCompile(`\{|map\[|\[\d+ \d+ |-----BEGIN`)
	// secretLabel matches a label such as "password=". The end of the value after it cannot be detected.
	// It does not match secret "NAME", which only names an object.
	secretLabel = regexp.MustCompile(`(?i)(?:passw|pwd|secret|token|key|credential|authorization)[\w.-]*\\?["']? ?[:=] ?` +
		`|(?:[\w-](?:secret|key)|token|password) (?:\\?["']|is )|bearer `)
	// userInfo matches the user and password of a URL.
	userInfo = regexp.MustCompile(`://[^\s/@]+@`)
	// encoded matches base64 or hex that is too long to be a word or a name.
	encoded = regexp.MustCompile(`[A-Za-z0-9+/_=]{24,}`)
)

// ErrorText makes another program's error safe to show. Such an error can quote a whole ShootState or a
// provider's credentials, so the text is cut at any quoted data or secret, and anything like a key is hidden.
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
