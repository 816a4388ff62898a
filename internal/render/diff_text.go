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
	// Where an object is stored is no part of it, and would not show otherwise.
	var notes [2]string
	for _, field := range change.Fields {
		if strings.HasPrefix(field.Path, "(") {
			notes[0] += Escape(fmt.Sprintf("# %s %s", field.Path, field.Old)) + "\n"
			notes[1] += Escape(fmt.Sprintf("# %s %s", field.Path, field.New)) + "\n"
		}
	}
	var sides [2][]byte
	sides[0], sides[1] = change.Objects()
	for i, side := range sides {
		if side != nil {
			if side, err = Data(YAML, json.RawMessage(side)); err != nil {
				return nil, nil, err
			}
			sides[i] = append([]byte(notes[i]), side...)
		}
	}
	return sides[0], sides[1], nil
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
			lineStyle := map[byte]style{'-': red, '+': green, '@': faint}[line[0]]
			p.spans(span{lineStyle, strings.TrimSuffix(line, "\n")})
		}
	}
	return nil
}
