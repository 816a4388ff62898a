package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/yamljson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// MaxFileBytes bounds one input file.
const MaxFileBytes = 256 << 20

const whiteSpace = " \t\r\n"

var errFileTooLarge = &inspect.LimitError{Limit: fmt.Sprintf("%d MiB for one file", MaxFileBytes>>20)}

// readText reads UTF-8 or UTF-16, and returns UTF-8. It also returns what it has read if that is not valid text.
func readText(stream io.Reader) ([]byte, error) {
	limited := &io.LimitedReader{R: stream, N: MaxFileBytes + 1}
	buffered := bufio.NewReaderSize(limited, 64<<10)
	start, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	text, err := io.ReadAll(transform.NewReader(buffered, unicode.BOMOverride(encodingWithoutMark(start).NewDecoder())))
	switch {
	case err != nil:
		return nil, err
	case limited.N == 0:
		return nil, errFileTooLarge
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return text, errors.New("it is not text in UTF-8 or UTF-16")
	// YAML would read the mark as part of a key.
	case bytes.Contains(text, []byte("\n\ufeff")), bytes.Contains(text, []byte("\r\ufeff")):
		return text, errors.New("a line starts with a byte order mark: if files were joined, pass them separately")
	}
	return text, nil
}

// encodingWithoutMark recognises UTF-16 by the zero byte of its first character, which is ASCII.
func encodingWithoutMark(start []byte) encoding.Encoding {
	switch bytes.IndexByte(start, 0) {
	case 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	default:
		return encoding.Nop
	}
}

// stripFence removes a Markdown fence around the text, and keeps the line numbers.
func stripFence(text []byte) []byte {
	fence := []byte("```")
	fenced := bytes.TrimLeft(text, whiteSpace)
	if !bytes.HasPrefix(fenced, fence) {
		return text
	}
	copy(fenced, bytes.Repeat([]byte(" "), max(bytes.IndexAny(fenced, "\r\n"), 0)))
	return bytes.TrimSuffix(bytes.TrimRight(text, whiteSpace), fence)
}

// parseDocuments returns the documents of a JSON or YAML text as valid JSON.
func parseDocuments(text []byte) ([][]byte, error) {
	maxExpandedBytes := min(4*len(text)+16<<20, MaxFileBytes)
	content := bytes.TrimLeft(text, whiteSpace)
	if !bytes.HasPrefix(content, []byte("{")) && !bytes.HasPrefix(content, []byte("[")) {
		documents, err := yamljson.Documents(text, maxExpandedBytes)
		// YAML reads a line of text and the compact JSON after it as one string. Ignoring that would drop the objects.
		if slices.ContainsFunc(documents, func(d []byte) bool { return d[0] == '"' && quotedDumpKey.Match(d) }) {
			line := 1 + bytes.Count(text[:max(bytes.IndexAny(text, "{["), 0)], []byte("\n"))
			return nil, fmt.Errorf("line %d: there is other text before the JSON, such as a shell prompt: remove it", line)
		}
		return documents, err
	}
	documents, jsonErr := apijson.Split(text)
	if jsonErr == nil {
		return documents, nil
	}
	// YAML in flow style starts like JSON, and so do JSON documents with --- between them.
	if documents, err := yamljson.Documents(text, maxExpandedBytes); err == nil {
		return documents, nil
	}
	return nil, jsonErr
}

// dumpKey matches a key that begins an object or a state, and quotedDumpKey such a key within a JSON string.
var (
	dumpKey       = regexp.MustCompile(`^("?(apiVersion|machineDeployments)"?:|"kind":|"?state"?: ?"?H4sI)`)
	quotedDumpKey = regexp.MustCompile(`\\"(kind|machineDeployments|state)\\":`)
)

// looksLikeDump reports whether a line starts with a dumpKey. One expression over a large text would take seconds.
func looksLikeDump(text []byte) bool {
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if key := bytes.TrimLeft(line, " \t{[\ufeff-"); bytes.IndexByte(key, ':') > 0 && dumpKey.Match(key) {
			return true
		}
	}
	return false
}

// strayText matches the syntax errors that text around a dump leads to.
var strayText = regexp.MustCompile(`^invalid JSON in line|^invalid YAML: line \d+: (mapping values|could not find|did not find|found character|block sequence)`)

func withLikelyCause(err error) error {
	if strayText.MatchString(err.Error()) {
		return fmt.Errorf("%w; a likely cause is a shell prompt or other text in that line or before it", err)
	}
	return err
}
