package output

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Markdown is the format of a report for a ticket.
const Markdown = "markdown"

// markup matches what could start a link, an image, a tag, a mention, emphasis, code or a table cell.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#~@$]")

// MarkdownDocument is a document whose text is escaped as it is added.
type MarkdownDocument struct{ text strings.Builder }

func escapeMarkdown(text string) string { return markup.ReplaceAllString(Escape(text), `\$0`) }

// Block writes text after a prefix such as "## ".
func (m *MarkdownDocument) Block(prefix, text string) {
	fmt.Fprintf(&m.text, "%s%s\n\n", prefix, escapeMarkdown(text))
}

// List writes a bulleted list.
func (m *MarkdownDocument) List(items []string) {
	for _, item := range items {
		fmt.Fprintf(&m.text, "- %s\n", escapeMarkdown(item))
	}
	if len(items) > 0 {
		m.text.WriteString("\n")
	}
}

// Table writes a table.
func (m *MarkdownDocument) Table(columns []string, rows [][]string) {
	fmt.Fprintf(&m.text, "| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	for _, row := range rows {
		fmt.Fprintf(&m.text, "| %s |\n", strings.Join(words.Map(row, escapeMarkdown), " | "))
	}
	m.text.WriteString("\n")
}

// Command writes an indented code block, which no character can end.
func (m *MarkdownDocument) Command(line string) {
	if line != "" {
		fmt.Fprintf(&m.text, "Next:\n\n    %s\n\n", Escape(line))
	}
}

// Section writes a heading and a list, unless that is empty.
func (m *MarkdownDocument) Section(title string, items []string) {
	if len(items) > 0 {
		m.Block("## ", title)
		m.List(items)
	}
}

// Bytes returns the document.
func (m *MarkdownDocument) Bytes() []byte { return []byte(strings.TrimSuffix(m.text.String(), "\n")) }
