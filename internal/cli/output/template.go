package output

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/printers"
)

// CheckTemplate parses what follows JSONPath, GoTemplate or CustomColumns in an output format.
func CheckTemplate(format string) (err error) {
	if strings.HasPrefix(format, CustomColumns) {
		_, err = ParseColumns(format)
	} else {
		_, err = templatePrinter(format)
	}
	return err
}

// templatePrinter returns kubectl's printer for jsonpath=TEMPLATE or go-template=TEMPLATE.
func templatePrinter(format string) (printers.ResourcePrinter, error) {
	kind, template, _ := strings.Cut(format, "=")
	if template == "" {
		return nil, fmt.Errorf("the %s template is empty", kind)
	}
	if kind+"=" == GoTemplate {
		printer, err := printers.NewGoTemplatePrinter([]byte(template))
		if err != nil {
			return nil, fmt.Errorf("invalid go-template %q: %w", template, err)
		}
		return printer, nil
	}
	printer, err := printers.NewJSONPathPrinter(template)
	if err != nil {
		return nil, fmt.Errorf("invalid jsonpath template %q: %w", template, err)
	}
	printer.AllowMissingKeys(true)
	return printer, nil
}

func executeTemplate(format string, data []byte) ([]byte, error) {
	printer, err := templatePrinter(format)
	if err != nil {
		return nil, err
	}
	var document unstructured.Unstructured
	if err := utiljson.Unmarshal(data, &document.Object); err != nil {
		return nil, err
	}
	escapeStrings(document.Object)
	var out bytes.Buffer
	if err := printer.PrintObj(&document, &out); err != nil {
		// The printers append the whole document to their error and to their output.
		message, _, _ := strings.Cut(err.Error(), ". Printing more information")
		return nil, errors.New(strings.Replace(message, "Error executing template: ", "", 1))
	}
	return out.Bytes(), nil
}

// escapeStrings escapes the values rather than the output, so that the template's own line breaks stay.
func escapeStrings(value any) any {
	switch v := value.(type) {
	case string:
		return Escape(v)
	case []any:
		for i := range v {
			v[i] = escapeStrings(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = escapeStrings(v[key])
		}
	}
	return value
}
