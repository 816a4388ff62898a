package inspect

import (
	"bytes"
	"encoding/json"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// The functions in this file run once per Machine. They use jsonscan, which is about three times as fast
// as decoding into a struct.

// Labels decodes the Machine's labels.
func (m *Machine) Labels() map[string]string { return m.metadataMap("labels") }

// Annotations decodes the Machine's annotations.
func (m *Machine) Annotations() map[string]string { return m.metadataMap("annotations") }

func (m *Machine) metadataMap(field string) map[string]string {
	values := map[string]string{}
	for key, value := range jsonscan.Members(jsonscan.Find(m.raw, "metadata", field)) {
		values[key] = jsonscan.String(value)
	}
	return values
}

// compactSpec returns a copy of an object's spec without indentation, so that data can be freed.
func compactSpec(data []byte) []byte {
	spec := jsonscan.Find(data, "spec")
	if !bytes.Contains(spec, []byte(`": `)) {
		return bytes.Clone(spec)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, spec) != nil {
		return nil
	}
	return compact.Bytes()
}
