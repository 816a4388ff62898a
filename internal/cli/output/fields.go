package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"

	"github.com/machinestate/machinestate/internal/text/words"
)

// CustomColumns is followed by HEADER:PATH pairs, with commas between them.
const CustomColumns = "custom-columns="

// Field is a JSONPath into an item. As in kubectl, the braces and the first dot are optional.
type Field struct {
	text string
	path *jsonpath.JSONPath
}

// ParseField parses the value of --sort-by, or the path of a column.
func ParseField(text string) (*Field, error) {
	inner := strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}"), ".")
	// An item has these at its top.
	if inner == "metadata.name" || inner == "metadata.namespace" {
		inner = strings.TrimPrefix(inner, "metadata.")
	}
	path := jsonpath.New("field").AllowMissingKeys(true)
	if inner == "" {
		return nil, fmt.Errorf("the path %q is empty", text)
	}
	if err := path.Parse("{." + inner + "}"); err != nil {
		return nil, fmt.Errorf("invalid path %q: %w", text, err)
	}
	return &Field{text: "." + inner, path: path}, nil
}

// fieldValue is a value that a Field has found. Its text is JSON unless it is a string.
type fieldValue struct {
	text   string
	number int64
}

// DecodedItem is an item as JSONPath reads it.
type DecodedItem map[string]any

// DecodeItem prepares an item for Column.Cell.
func DecodeItem[T any](item T) (decoded DecodedItem, err error) {
	data, err := json.Marshal(item)
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(data, (*map[string]any)(&decoded))
	return decoded, err
}

func (f *Field) find(item DecodedItem) (values []fieldValue, err error) {
	results, err := f.path.FindResults(map[string]any(item))
	// kubectl leaves a cell empty where a list is too short.
	if err != nil && !strings.Contains(err.Error(), "out of bounds") {
		return nil, fmt.Errorf("path %q: %w", f.text, err)
	}
	for _, result := range slices.Concat(results...) {
		switch value := result.Interface().(type) {
		case nil:
		case string:
			values = append(values, fieldValue{text: value})
		case int64:
			values = append(values, fieldValue{text: fmt.Sprint(value), number: value})
		default:
			data, _ := json.Marshal(value)
			values = append(values, fieldValue{text: string(data)})
		}
	}
	return values, nil
}

// SortBy sorts elements by a field of their items. Those without the field come first.
func SortBy[E, T any](field *Field, elements []E, item func(E) T, kind string) error {
	if field == nil || len(elements) == 0 {
		return nil
	}
	type keyed struct {
		element E
		values  []fieldValue
	}
	all := make([]keyed, len(elements))
	for i, element := range elements {
		decoded, err := DecodeItem(item(element))
		if err != nil {
			return err
		}
		all[i].element = element
		if all[i].values, err = field.find(decoded); err != nil {
			return err
		}
	}
	isFound := slices.ContainsFunc(all, func(k keyed) bool { return len(k.values) > 0 })
	if !isFound && !slices.Contains(ScalarFields[T](), field.text) {
		return fmt.Errorf("--sort-by: no %s has the field %s; use one such as %s", kind, field.text, strings.Join(ScalarFields[T](), ", "))
	}
	slices.SortStableFunc(all, func(x, y keyed) int {
		return slices.CompareFunc(x.values, y.values, func(x, y fieldValue) int {
			return cmp.Or(cmp.Compare(x.number, y.number), cmp.Compare(x.text, y.text))
		})
	})
	for i := range all {
		elements[i] = all[i].element
	}
	return nil
}

// ScalarFields includes the fields that an item leaves out when they are empty.
func ScalarFields[T any]() (paths []string) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" && f.Type.Kind() != reflect.Slice {
			paths = append(paths, "."+name)
		}
	}
	return paths
}

// Column is one of the custom columns.
type Column struct {
	Header string
	field  *Field
}

// ParseColumns parses an output format that starts with CustomColumns.
func ParseColumns(format string) (columns []Column, err error) {
	for spec := range strings.SplitSeq(strings.TrimPrefix(format, CustomColumns), ",") {
		header, path, found := strings.Cut(spec, ":")
		if !found {
			return nil, fmt.Errorf("the column %q is not HEADER:PATH, such as NAME:.name", spec)
		}
		field, err := ParseField(path)
		if err != nil {
			return nil, err
		}
		columns = append(columns, Column{Header: header, field: field})
	}
	return columns, nil
}

// Cell returns the text of the column for one item.
func (c Column) Cell(item DecodedItem) (string, error) {
	values, err := c.field.find(item)
	return cmp.Or(strings.Join(words.Map(values, func(v fieldValue) string { return v.text }), ","), "<none>"), err
}
