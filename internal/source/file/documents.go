package file

import (
	"errors"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// maxListDepth bounds lists within lists.
const maxListDepth = 8

var errTooManyObjects = &inspect.LimitError{Limit: fmt.Sprintf("%d objects", inspect.MaxObjects)}

// header is the top-level fields that tell what a JSON value is.
type header struct {
	typeMeta
	// items is the value's items, or the value itself if that is an array.
	items       []byte
	hasMetadata bool
	hasState    bool
}

// readHeader scans instead of decoding: it sees every byte of a dump, and the items must not be copied.
func readHeader(value []byte, inherited typeMeta) header {
	h := header{typeMeta: inherited}
	if value[0] == '[' {
		h.items = value
	}
	for key, member := range jsonscan.Members(value) {
		switch {
		case key == "apiVersion":
			h.apiVersion = jsonscan.String(member)
		case key == "kind":
			h.kind = jsonscan.String(member)
		case key == "items" && member[0] == '[':
			h.items = member
		case key == "metadata":
			h.hasMetadata = true
		case key == "state" || strings.EqualFold(key, "machineDeployments"):
			h.hasState = true
		}
	}
	return h
}

func (r *reader) addDocuments(path string, documents [][]byte) error {
	if len(documents) > inspect.MaxObjects {
		return errTooManyObjects
	}
	for _, document := range documents {
		if err := r.addValue(path, document, typeMeta{}, 0); err != nil {
			return err
		}
	}
	return nil
}

// addValue adds an object, or the items of a list. inherited is the type of a typed list's items.
func (r *reader) addValue(path string, value []byte, inherited typeMeta, depth int) error {
	if depth > maxListDepth {
		return &inspect.LimitError{Limit: fmt.Sprintf("%d levels of nested lists", maxListDepth)}
	}
	h := readHeader(value, inherited)
	switch {
	case h.items != nil && (h.kind == "" || strings.HasSuffix(h.kind, "List") || value[0] == '['):
		return r.addList(path, h, depth)
	case value[0] != '{':
		return nil
	case h.kind == dump.Kind:
		return r.addDump(path, value)
	case h.kind == inspect.ExportKind, h.kind == "" && h.apiVersion == inspect.ExportAPIVersion:
		return r.addExport(path, value)
	case h.kind == "" && h.hasState && !h.hasMetadata:
		return r.addBareState(path, value)
	default:
		return r.addObject(path, value, h.typeMeta)
	}
}

func (r *reader) addList(path string, list header, depth int) error {
	// kubectl prints the kind after the items.
	if list.kind == "" && list.apiVersion != "" {
		return errors.New("the list has no kind: the file is truncated")
	}
	var itemType typeMeta
	if kind := strings.TrimSuffix(list.kind, "List"); kind != "" {
		itemType = typeMeta{apiVersion: list.apiVersion, kind: kind}
	}
	var items [][]byte
	for item := range jsonscan.Elements(list.items) {
		items = append(items, item)
		if r.objectCount+len(items) > inspect.MaxObjects {
			return errTooManyObjects
		}
	}
	for _, item := range items {
		if err := r.addValue(path, item, itemType, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addExport(path string, value []byte) error {
	export, err := inspect.ParseExport(value)
	if err != nil {
		return err
	}
	r.objectCount++
	r.exports = append(r.exports, &ExportFile{Export: export, Path: path})
	return nil
}

// addBareState decodes at once, since only the machines tell which shoot the state belongs to.
func (r *reader) addBareState(path string, value []byte) error {
	if err := r.budget.reserve(value); err != nil {
		return err
	}
	c := inspect.Decode(inspect.SourceShootState, value)
	if c.Format == inspect.FormatForeign {
		return nil
	}
	c.Detached = true
	r.objectCount++
	r.bareStates = append(r.bareStates, bareState{copy: c, path: path})
	return r.budget.count(c)
}
