package inspect

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"
)

// Gardener uses the standard library's best compression. Using the same gives the same sizes.
var writers = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestCompression)
	return w
}}

// Plain encodes the state in FormatPlain, sorted by name, with repeats and unknown fields.
func (s *State) Plain() []byte {
	out := []byte(`{"` + keyDeployments + `":{`)
	for i := range s.Deployments {
		out = s.Deployments[i].appendJSON(appendKey(out, s.Deployments[i].Name), true)
	}
	return append(appendUnknown(append(out, '}'), s.unknown), '}')
}

// Compressed encodes the state in FormatCompressed, which is what Gardener's restore reads.
func (s *State) Compressed() []byte {
	var plain, stream bytes.Buffer
	// These calls cannot fail: the JSON was validated when it was decoded, and writes to a Buffer succeed.
	_ = json.Compact(&plain, s.Plain())
	w, _ := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(&stream)
	_, _ = w.Write(plain.Bytes())
	_ = w.Close()
	return append(base64.StdEncoding.AppendEncode([]byte(`{"state":"`), stream.Bytes()), `"}`...)
}

func (d *Deployment) appendJSON(out []byte, withObjects bool) []byte {
	if d.Null {
		return append(out, "null"...)
	}
	out = append(out, '{')
	if d.Replicas != 0 {
		out = strconv.AppendInt(appendKey(out, keyReplicas), int64(d.Replicas), 10)
	}
	if withObjects {
		out = appendList(out, keySets, d.Sets, (*MachineSet).JSON)
		out = appendList(out, keyMachines, d.Machines, (*Machine).JSON)
	}
	return append(appendUnknown(out, d.unknown), '}')
}

func appendList[T MachineSet | Machine](out []byte, key string, objects []T, encode func(*T) []byte) []byte {
	if len(objects) == 0 {
		return out
	}
	out = append(appendKey(out, key), '[')
	for i := range objects {
		out = append(append(out, encode(&objects[i])...), ',')
	}
	out[len(out)-1] = ']'
	return out
}

func appendUnknown(out []byte, members map[string]json.RawMessage) []byte {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		out = append(appendKey(out, key), members[key]...)
	}
	return out
}

func appendKey(out []byte, key string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	quoted, _ := json.Marshal(key)
	return append(append(out, quoted...), ':')
}
