package apijson

import (
	"encoding/json"
	"strings"
)

// Patch is a JSON patch: a list of operations, which the server applies together or not at all.
type Patch []PatchOperation

// PatchOperation is one step of a Patch. A json.RawMessage as the value is sent as JSON, and a []byte as base64.
type PatchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// TestValue fails the patch unless the path has that value.
func TestValue(path string, value any) PatchOperation {
	return PatchOperation{Op: "test", Path: path, Value: value}
}

// TestAbsent fails the patch if the field exists. Its parent must exist.
func TestAbsent(path string) PatchOperation { return TestValue(path, json.RawMessage("null")) }

// TestResourceVersion fails the patch if the object has changed since it was read.
func TestResourceVersion(version string) PatchOperation {
	return TestValue("/metadata/resourceVersion", version)
}

// AddValue sets a field, or inserts into a list.
func AddValue(path string, value any) PatchOperation {
	return PatchOperation{Op: "add", Path: path, Value: value}
}

// RemoveValue removes a field, or an element of a list.
func RemoveValue(path string) PatchOperation { return PatchOperation{Op: "remove", Path: path} }

// EscapeKey makes a key usable as one segment of a path.
func EscapeKey(key string) string { return strings.NewReplacer("~", "~0", "/", "~1").Replace(key) }

// JSON encodes the patch.
func (p Patch) JSON() ([]byte, error) { return json.Marshal(p) }
