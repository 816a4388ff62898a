package yamljson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

// FromJSON converts JSON to YAML with sorted keys. What YAML's block style would change stays JSON,
// which is YAML too.
func FromJSON(data []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if !survives(value) {
		return append(data, '\n'), nil
	}
	return yamlv2.Marshal(value)
}

// survives looks for what the encoder gets wrong: the merge key, and integers beyond 64 bits.
func survives(value any) bool {
	switch v := value.(type) {
	case json.Number:
		_, intErr := v.Int64()
		_, floatErr := v.Float64()
		return intErr == nil || (floatErr == nil && strings.ContainsAny(v.String(), ".eE"))
	case []any:
		return !slices.ContainsFunc(v, func(element any) bool { return !survives(element) })
	case map[string]any:
		for key, member := range v {
			if key == "<<" || !survives(member) {
				return false
			}
		}
	}
	return true
}
