package inspect

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// Decoder decodes stored machine state. The zero value keeps everything, within the package's limits.
type Decoder struct {
	// MaxInflatedBytes and MaxObjects override the constants of the same name, unless they are zero.
	MaxInflatedBytes int
	MaxObjects       int
	// IdentitiesOnly drops the objects' JSON, which is most of the memory. Such a state can be
	// compared with Lacks and Agrees, but not diffed or encoded.
	IdentitiesOnly bool
}

// Decode decodes a stored value with the zero Decoder.
func Decode(source Source, raw []byte) *Copy { return Decoder{}.Decode(source, raw) }

// Decode detects the format of a stored value and decodes it. The format is FormatCompressed only if Gardener's
// decoder would succeed, and both then find the same machines. A value that fails to decode has FormatUnreadable.
func (d Decoder) Decode(source Source, raw []byte) *Copy {
	d.MaxInflatedBytes = cmp.Or(d.MaxInflatedBytes, MaxInflatedBytes)
	d.MaxObjects = cmp.Or(d.MaxObjects, MaxObjects)

	format, payload, err := d.unwrap(raw)
	state := &State{}
	switch format {
	case FormatCompressed:
		state, err = d.decodeCompressed(payload)
	case FormatPlain:
		state, err = d.decodePlain(payload)
	default:
	}
	if err != nil {
		return &Copy{Source: source, Format: FormatUnreadable, State: &State{}, Raw: raw, Err: err}
	}
	return &Copy{Source: source, Format: format, State: state, Raw: raw}
}

// unwrap detects the format, and returns the gzip stream or the plain JSON.
func (d Decoder) unwrap(raw []byte) (Format, []byte, error) {
	if jsonscan.IsNull(raw) {
		return FormatEmpty, nil, nil
	}
	if len(raw) > d.MaxInflatedBytes {
		return FormatUnreadable, nil, limitf("%d MiB inflated", d.MaxInflatedBytes>>20)
	}
	if stream := decodeEnvelopeFast(raw); len(stream) > 0 {
		return FormatCompressed, stream, nil
	}
	return detectFormat(raw)
}

// detectFormat is unwrap for anything but the exact form in which Gardener writes compressed state.
func detectFormat(raw []byte) (Format, []byte, error) {
	// Gardener's decoder ignores the case of keys.
	var members int
	var state []byte
	var plain bool
	for key, value := range jsonscan.Members(raw) {
		members++
		plain = plain || strings.EqualFold(key, keyDeployments)
		if strings.EqualFold(key, "state") {
			state = value
		}
	}
	if plain && state == nil {
		return FormatPlain, raw, nil
	}
	if _, depth := (&jsonscan.Scanner{Data: raw}).Value(); depth > MaxDepth {
		return FormatUnreadable, nil, limitf("%d levels of nesting", MaxDepth)
	}

	var envelope struct{ State []byte }
	err := json.Unmarshal(raw, &envelope)
	var syntax *json.SyntaxError
	// A provider's own JSON may have a field named state as well.
	looksLikeEnvelope := bytes.HasPrefix(state, []byte(`"H4sI`)) || (members == 1 && bytes.HasPrefix(state, []byte(`"`)))
	switch {
	case errors.As(err, &syntax):
		return FormatUnreadable, nil, fmt.Errorf("not JSON: %w", err)
	case err != nil && looksLikeEnvelope:
		return FormatUnreadable, nil, fmt.Errorf("not base64: %w", err)
	case err == nil && len(envelope.State) > 0 && (looksLikeEnvelope || bytes.HasPrefix(envelope.State, gzipMagic)):
		return FormatCompressed, envelope.State, nil
	case plain:
		return FormatPlain, raw, nil
	case err == nil && (members == 0 || (members == 1 && state != nil && len(envelope.State) == 0)):
		return FormatEmpty, nil, nil
	default:
		return FormatForeign, nil, nil
	}
}

// decodeEnvelopeFast returns the gzip stream if raw is exactly {"state": "BASE64"}, and otherwise nil.
func decodeEnvelopeFast(raw []byte) (stream []byte) {
	s := jsonscan.Scanner{Data: raw}
	ok := s.Object(func(key []byte) bool {
		if string(key) != "state" || !s.Eat('"') {
			return false
		}
		text, _, closed := bytes.Cut(raw[s.Pos:], []byte(`"`))
		// base64 would skip line breaks, which JSON forbids in a string.
		if !closed || bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
			return false
		}
		s.Pos += len(text) + 1
		var err error
		stream, err = base64.StdEncoding.AppendDecode(nil, text)
		return err == nil
	})
	if !ok || !s.AtEnd() {
		return nil
	}
	return stream
}

func (d Decoder) decodeCompressed(stream []byte) (*State, error) {
	var buffer []byte
	if d.IdentitiesOnly {
		buffer = borrowBuffer()
	}
	plain, err := inflate(stream, buffer, d.MaxInflatedBytes)
	if err != nil {
		return nil, err
	}
	if d.IdentitiesOnly {
		defer returnBuffer(plain)
	}
	if len(plain) == 0 {
		return &State{}, nil
	}
	return d.decodePlain(plain)
}

func (d Decoder) decodePlain(plain []byte) (*State, error) {
	// The fast decoder checks the limits while it allocates, so very large state is checked beforehand.
	if len(plain) > maxUncheckedSize {
		if err := checkLimits(plain, d.MaxObjects); err != nil {
			return nil, err
		}
	}
	state, ok := decodeFast(plain, d.MaxObjects)
	if !ok {
		if err := checkLimits(plain, d.MaxObjects); err != nil {
			return nil, err
		}
		var err error
		if state, err = decodeGeneral(plain); err != nil {
			return nil, fmt.Errorf("cannot decode the content: %w", err)
		}
	}
	state.index()
	if d.IdentitiesOnly {
		state.dropJSON()
	}
	return state, nil
}

func (s *State) dropJSON() {
	s.unknown = nil
	for i := range s.Deployments {
		d := &s.Deployments[i]
		d.unknown = nil
		for j := range d.Sets {
			d.Sets[j].raw = nil
		}
		for j := range d.Machines {
			d.Machines[j].raw = nil
		}
	}
}
