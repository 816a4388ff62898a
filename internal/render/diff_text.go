package render

import (
	"encoding/json"
	"fmt"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// MergePatch is the JSON merge patch of one object.
type MergePatch struct {
	Change inspect.ChangeType `json:"change"`
	Kind   string             `json:"kind"`
	Name   string             `json:"name"`
	Patch  json.RawMessage    `json:"patch"`
}

// MergePatches writes a line of JSON per object.
func (p *Printer) MergePatches(c *Comparison) error {
	for _, change := range c.Changes {
		patch, err := change.MergePatch()
		if err != nil {
			return fmt.Errorf("%s %s: %w", change.Kind, change.Name, err)
		}
		line, err := json.Marshal(MergePatch{change.Type, change.Kind, change.Name, patch})
		if err != nil {
			return err
		}
		p.Raw(append(escapeJSON(line), '\n'))
	}
	return nil
}

// Texts returns both sides of a change as YAML. A side that does not exist is empty.
func Texts(change *inspect.Change) (left, right []byte, err error) {
	// A path in parentheses says where the object is stored. That is not a field, so it becomes a comment.
	var leftComments, rightComments string
	for _, field := range change.Fields {
		if strings.HasPrefix(field.Path, "(") {
			leftComments += Escape(fmt.Sprintf("# %s %s", field.Path, field.Old)) + "\n"
			rightComments += Escape(fmt.Sprintf("# %s %s", field.Path, field.New)) + "\n"
		}
	}
	leftObject, rightObject := change.Objects()
	if left, err = commentedYAML(leftComments, leftObject); err != nil {
		return nil, nil, err
	}
	if right, err = commentedYAML(rightComments, rightObject); err != nil {
		return nil, nil, err
	}
	return left, right, nil
}

func commentedYAML(comments string, object []byte) ([]byte, error) {
	if object == nil {
		return nil, nil
	}
	text, err := Data(YAML, json.RawMessage(object))
	if err != nil {
		return nil, err
	}
	return append([]byte(comments), text...), nil
}

// Unified writes a unified diff per object.
func (p *Printer) Unified(c *Comparison) error {
	for _, change := range c.Changes {
		left, right, err := Texts(&change)
		if err != nil {
			return err
		}
		label := func(side Side) string { return Escape(side.name() + "/" + change.Kind + "/" + change.Name) }
		for line := range strings.Lines(udiff.Unified(label(c.Left), label(c.Right), string(left), string(right))) {
			p.spans(span{unifiedLineStyle(line), strings.TrimSuffix(line, "\n")})
		}
	}
	return nil
}

func unifiedLineStyle(line string) style {
	switch line[0] {
	case '-':
		return red
	case '+':
		return green
	case '@':
		return faint
	default:
		return plain
	}
}
