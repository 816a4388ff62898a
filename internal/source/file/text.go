package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/yamljson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// MaxFileBytes bounds one input file.
const MaxFileBytes = 256 << 20

// Nested YAML aliases grow exponentially. A file may expand to aliasGrowth times its size, plus aliasAllowance.
const (
	aliasGrowth    = 4
	aliasAllowance = 16 << 20
)

var errFileTooLarge = &inspect.LimitError{Limit: fmt.Sprintf("%d MiB for one file", MaxFileBytes>>20)}

// notDataError is for a file that is not YAML or JSON. Nothing of it has been added.
type notDataError struct{ error }

func (e notDataError) Unwrap() error { return e.error }

// ReadDocuments returns the documents of a stream of YAML or JSON, in UTF-8 or in UTF-16 with a byte order mark,
// as valid JSON.
func ReadDocuments(stream io.Reader) ([][]byte, error) {
	limited := &io.LimitedReader{R: stream, N: MaxFileBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)))
	switch {
	case limited.N == 0:
		return nil, errFileTooLarge
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return nil, notDataError{notTextError(text)}
	case err != nil:
		return nil, err
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, notDataError{withLikelyCause(err)}
	}
	return documents, nil
}

func notTextError(before []byte) error {
	return fmt.Errorf("line %d is not text in UTF-8, or in UTF-16 with a byte order mark: save the file as UTF-8",
		1+bytes.Count(before, []byte("\n")))
}

func parseDocuments(text []byte) ([][]byte, error) {
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		return nil, notTextError(before)
	}
	// YAML would read the mark as part of a key.
	if bytes.Contains(text, []byte("\n\ufeff")) || bytes.Contains(text, []byte("\r\ufeff")) {
		return nil, errors.New("a line starts with a byte order mark: if files were joined, pass them separately")
	}
	content := bytes.TrimLeft(text, " \t\r\n")
	if !bytes.HasPrefix(content, []byte("{")) && !bytes.HasPrefix(content, []byte("[")) {
		return parseYAML(text)
	}
	documents, jsonErr := apijson.Split(text)
	if jsonErr == nil {
		return documents, nil
	}
	// YAML in flow style starts like JSON, and so do JSON documents with --- between them.
	if documents, err := parseYAML(text); err == nil {
		return documents, nil
	}
	return nil, jsonErr
}

func parseYAML(text []byte) ([][]byte, error) {
	documents, err := yamljson.Documents(text, min(aliasGrowth*len(text)+aliasAllowance, MaxFileBytes))
	// YAML reads a line of text and the compact JSON after it as one string. Ignoring that would drop the objects.
	if i := slices.IndexFunc(documents, func(document []byte) bool { return document[0] == '"' }); i >= 0 && err == nil {
		return nil, fmt.Errorf("document %d is text, not an object: remove any shell prompt or other text around the data", i+1)
	}
	return documents, err
}

// strayText matches the syntax errors that text around a dump leads to.
var strayText = regexp.MustCompile(`^invalid JSON in line` +
	`|^invalid YAML: line \d+: (mapping values|could not find|did not find|found character|block sequence)`)

func withLikelyCause(err error) error {
	if strayText.MatchString(err.Error()) {
		return fmt.Errorf("%w; a likely cause is a shell prompt, a Markdown fence or other text in that line or before it", err)
	}
	return err
}
