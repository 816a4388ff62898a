package file

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/source"
)

type objectKey struct {
	kind string
	source.Key
}

type seenObject struct {
	path  string
	value []byte
}

// recordObject reports whether the object was read before. Two different versions are an error, because picking
// one could hide the very difference that the user is looking for.
func (r *reader) recordObject(kind string, key source.Key, path string, value []byte) (duplicate bool, err error) {
	first, duplicate := r.seen[objectKey{kind, key}]
	if !duplicate {
		r.seen[objectKey{kind, key}] = seenObject{path, value}
		return false, nil
	}
	if !sameContent(kind, first.value, value) {
		return true, fmt.Errorf("%s %s differs from the one in %s: pass one of them, or compare them with diff", kind, key.Name, first.path)
	}
	return true, nil
}

// content is the fields that must be equal in two dumps of an object of any kind.
type content struct {
	Metadata struct {
		Labels            map[string]any `json:"labels"`
		Annotations       map[string]any `json:"annotations"`
		DeletionTimestamp string         `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec   map[string]any `json:"spec"`
	Status map[string]any `json:"status"`
}

func sameContent(kind string, a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var left, right content
	if apijson.Unmarshal(a, &left) != nil || apijson.Unmarshal(b, &right) != nil {
		return false
	}
	// The rest of a Seed's status changes with each heartbeat.
	if kind == "Seed" {
		left.Status = map[string]any{"gardener": left.Status["gardener"]}
		right.Status = map[string]any{"gardener": right.Status["gardener"]}
	}
	return reflect.DeepEqual(left, right)
}
