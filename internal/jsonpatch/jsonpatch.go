// Package jsonpatch builds JSON patches.
package jsonpatch

import (
	"encoding/json"
	"strings"
)

// Patch is a list of operations, which the server applies together or not at all.
type Patch []Operation

// Operation is one step of a Patch. A json.RawMessage as the value is sent as JSON, and a []byte as base64.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// Test fails the patch unless the path has that value.
func Test(path string, value any) Operation { return Operation{Op: "test", Path: path, Value: value} }

// TestAbsent fails the patch if the field exists. Its parent must exist.
func TestAbsent(path string) Operation { return Test(path, json.RawMessage("null")) }

// TestResourceVersion fails the patch if the object has changed since it was read.
func TestResourceVersion(version string) Operation { return Test("/metadata/resourceVersion", version) }

// Add sets a field, or inserts into a list.
func Add(path string, value any) Operation { return Operation{Op: "add", Path: path, Value: value} }

// Remove removes a field, or an element of a list.
func Remove(path string) Operation { return Operation{Op: "remove", Path: path} }

// Escape makes a key usable as one segment of a path.
func Escape(key string) string { return strings.NewReplacer("~", "~0", "/", "~1").Replace(key) }

// JSON encodes the patch.
func (p Patch) JSON() ([]byte, error) { return json.Marshal(p) }
