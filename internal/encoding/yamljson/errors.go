package yamljson

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

const repeatedKey = "a key is repeated; if dumps were joined, put a line with --- between them"

// syntaxError says what is wrong with the YAML, without quoting it.
type syntaxError struct {
	// line is 0 if it is not known.
	line    int
	problem string
}

func (e *syntaxError) Error() string {
	if e.line == 0 {
		return "invalid YAML: " + e.problem
	}
	return fmt.Sprintf("invalid YAML: line %d: %s", e.line, e.problem)
}

func isUnknownAnchor(err error) bool {
	invalid, ok := errors.AsType[*syntaxError](err)
	return ok && invalid.problem == "unknown anchor"
}

var (
	linePrefix       = regexp.MustCompile(`^line (\d+): `)
	firstLineProblem = regexp.MustCompile(`^(mapping values are not|block sequence entries are not` +
		`|could not find expected|did not find expected|found character that)`)
)

// redact keeps the library's fixed phrases, and drops what it quotes from the input.
func redact(err error, linesBefore int) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if repeated, ok := errors.AsType[*yamlv2.TypeError](err); ok {
		message = linePrefix.FindString(repeated.Errors[0]) + repeatedKey
	}
	if match := linePrefix.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		return &syntaxError{line: linesBefore + line, problem: message[len(match[0]):]}
	}
	// The library gives no number for the first line.
	if firstLineProblem.MatchString(message) {
		return &syntaxError{line: linesBefore + 1, problem: message}
	}
	if message == "document contains excessive aliasing" {
		return limitError("YAML alias expansion")
	}
	if i := strings.IndexAny(message, "`'\":"); i >= 0 {
		message = strings.TrimSpace(message[:i])
	}
	return &syntaxError{problem: message}
}
