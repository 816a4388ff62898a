package yamljson

import (
	"bytes"
	"fmt"
)

// The line breaks of YAML 1.1, besides \n and \r.
const (
	nextLine           = "\u0085"
	lineSeparator      = "\u2028"
	paragraphSeparator = "\u2029"
)

var newline = []byte("\n")

// chunk is a range of lines of a file.
type chunk struct {
	text []byte
	// linesBefore is what to add to the library's line numbers.
	linesBefore int
	values      int
}

func newChunk(text []byte, linesBefore int) chunk {
	return chunk{text: text, linesBefore: linesBefore, values: countValues(text)}
}

// slice returns the lines from start to end, where start is in the given line of c. It includes the preceding
// line break, because the library reports no line number for the first line.
func (c chunk) slice(start, end, line int) chunk {
	if start > 0 {
		start--
		line--
	}
	return newChunk(c.text[start:end], c.linesBefore+line)
}

// normalizeLineBreaks replaces the line breaks that YAML reads as \n.
func normalizeLineBreaks(text []byte) []byte {
	for _, lineBreak := range []string{"\r\n", "\r", nextLine} {
		if bytes.Contains(text, []byte(lineBreak)) {
			text = bytes.ReplaceAll(text, []byte(lineBreak), newline)
		}
	}
	return text
}

// canSplit reports whether all lines end in \n, and no directive applies to the lines after it.
func canSplit(text []byte) bool {
	for _, obstacle := range []string{lineSeparator, paragraphSeparator, "\n%"} {
		if bytes.Contains(text, []byte(obstacle)) {
			return false
		}
	}
	return !bytes.HasPrefix(text, []byte("%"))
}

// splitDocuments splits a file before --- lines, which start a document wherever they are.
func splitDocuments(text []byte, size int) []chunk {
	if !canSplit(text) {
		return []chunk{newChunk(text, 0)}
	}
	file := chunk{text: text}
	var chunks []chunk
	var start, startLine, offset, lineNumber int
	for line := range bytes.Lines(text) {
		if offset-start >= size && hasIndicator(line, "---") {
			chunks = append(chunks, file.slice(start, offset, startLine))
			start, startLine = offset, lineNumber
		}
		offset += len(line)
		lineNumber++
	}
	return append(chunks, file.slice(start, offset, startLine))
}

// splitSequences moves the items of the outermost block sequences into chunks. The outline is the remaining
// text, with a placeholder item and as many lines for each chunk.
func splitSequences(c chunk, size int) (outline chunk, chunks []chunk) {
	var rest []byte
	lineNumber := 0
	for start := 0; start < len(c.text); {
		line := firstLine(c.text[start:])
		indent := indentation(line)
		if !hasIndicator(line[indent:], "-") {
			rest = append(rest, line...)
			start += len(line)
			lineNumber++
			continue
		}
		end := start + itemsLength(c.text[start:], indent, size)
		lines := bytes.Count(c.text[start:end], newline)
		rest = fmt.Appendf(rest, "%s- %s%s", line[:indent], placeholder(len(chunks)), bytes.Repeat(newline, lines))
		chunks = append(chunks, c.slice(start, end, lineNumber))
		start = end
		lineNumber += lines
	}
	return newChunk(rest, c.linesBefore), chunks
}

// itemsLength returns the length of the items that text starts with, up to the first item that starts past size.
func itemsLength(text []byte, indent, size int) int {
	length := 0
	for line := range bytes.Lines(text) {
		own := indentation(line)
		content := line[own:]
		// The indentation of blank lines and comments says nothing.
		continuesItem := own > indent || len(content) == 0 || content[0] == '\n' || content[0] == '\t' || content[0] == '#'
		startsItem := own == indent && hasIndicator(content, "-")
		if !continuesItem && (!startsItem || length >= size) {
			break
		}
		length += len(line)
	}
	return length
}

func firstLine(text []byte) []byte {
	if i := bytes.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1]
	}
	return text
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// hasIndicator reports whether the line starts with the indicator, followed by white space.
func hasIndicator(line []byte, indicator string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(indicator))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}
