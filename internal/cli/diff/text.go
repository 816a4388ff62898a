package diff

import (
	"encoding/json"
	"fmt"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// MergePatch is the JSON merge patch of one object.
type MergePatch struct {
	Change inspect.ChangeType `json:"change"`
	Kind   string             `json:"kind"`
	Name   string             `json:"name"`
	Patch  json.RawMessage    `json:"patch"`
}

// printMergePatches writes a line of JSON per object.
func printMergePatches(p *output.Printer, c *Comparison) error {
	for _, change := range c.Changes {
		patch, err := change.MergePatch()
		if err != nil {
			return fmt.Errorf("%s %s: %w", change.Kind, change.Name, err)
		}
		line, err := json.Marshal(MergePatch{change.Type, change.Kind, change.Name, patch})
		if err != nil {
			return err
		}
		p.Raw(append(output.EscapeJSON(line), '\n'))
	}
	return nil
}

// texts returns both sides of a change as YAML. A side that does not exist is empty.
func texts(change *inspect.Change) (left, right []byte, err error) {
	// A path in parentheses says where the object is stored. That is not a field, so it becomes a comment.
	var leftComments, rightComments string
	for _, field := range change.Fields {
		if strings.HasPrefix(field.Path, "(") {
			leftComments += output.Escape(fmt.Sprintf("# %s %s", field.Path, field.Old)) + "\n"
			rightComments += output.Escape(fmt.Sprintf("# %s %s", field.Path, field.New)) + "\n"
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
	text, err := output.Data(output.YAML, json.RawMessage(object))
	if err != nil {
		return nil, err
	}
	return append([]byte(comments), text...), nil
}

// printUnified writes a unified diff per object.
func printUnified(p *output.Printer, c *Comparison) error {
	for _, change := range c.Changes {
		left, right, err := texts(&change)
		if err != nil {
			return err
		}
		label := func(side Side) string { return output.Escape(side.name() + "/" + change.Kind + "/" + change.Name) }
		for line := range strings.Lines(udiff.Unified(label(c.Left), label(c.Right), string(left), string(right))) {
			p.Spans(unifiedLineStyle(line).Text(strings.TrimSuffix(line, "\n")))
		}
	}
	return nil
}

func unifiedLineStyle(line string) output.Style {
	switch line[0] {
	case '-':
		return output.Red
	case '+':
		return output.Green
	case '@':
		return output.Faint
	default:
		return output.Plain
	}
}
