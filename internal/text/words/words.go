// Package words formats counts, lists, sizes and ages the same way everywhere.
package words

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Count returns "1 machine" or "2 machines".
func Count[N int | int32](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Tally is a list of counts, as in "2 done, 1 blocked".
type Tally []string

// Add appends a count, unless there is nothing to count.
func (t *Tally) Add(n int, label string) {
	if n > 0 {
		*t = append(*t, fmt.Sprintf("%d %s", n, label))
	}
}

func (t Tally) String() string { return strings.Join(t, ", ") }

// List joins up to limit items with commas, and appends the number of the remaining ones.
func List(items []string, limit int) string { return Join(items, ", ", limit) }

// Join is List with another separator.
func Join(items []string, separator string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:limit], separator), separator, len(items)-limit)
}

// Bytes returns a size in binary units.
func Bytes(n int) string {
	switch {
	case n < 1<<10:
		return fmt.Sprintf("%d B", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	default:
		return fmt.Sprintf("%.2f MiB", float64(n)/(1<<20))
	}
}

// Age returns the time since then as kubectl shows it.
func Age(then, now time.Time) string { return duration.HumanDuration(max(now.Sub(then), 0)) }

// Clip shortens text to about limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// Map returns text(item) for each item.
func Map[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// ShellQuote quotes text as one word for a POSIX shell, so that a printed command is safe to paste.
func ShellQuote(text string) string {
	safe := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-_./:=@+,", r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !safe(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Short drops the control plane namespace from the front of an object's name.
func Short(name, controlPlaneNamespace string) string {
	if rest, ok := strings.CutPrefix(name, controlPlaneNamespace+"-"); ok && controlPlaneNamespace != "" && rest != "" {
		return rest
	}
	return name
}

// Flag returns a flag once for each value that is not empty, quoted for a shell.
func Flag(name string, values ...string) []string {
	var flags []string
	for _, value := range values {
		if value != "" {
			flags = append(flags, name, ShellQuote(value))
		}
	}
	return flags
}
