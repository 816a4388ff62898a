package inspect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func decode(raw []byte) *inspect.Copy { return inspect.Decode(inspect.SourceWorker, raw) }

func TestFormats(t *testing.T) {
	state := fixture.New().State()
	compressed := string(state.Compressed())
	for name, c := range map[string]struct {
		raw      string
		format   inspect.Format
		machines int
		cause    string
	}{
		"compressed":              {compressed, inspect.FormatCompressed, 12, ""},
		"indented":                {strings.Replace(compressed, `{"state":`, "{\n  \"state\" : ", 1), inspect.FormatCompressed, 12, ""},
		"key in capitals":         {strings.Replace(compressed, "state", "STATE", 1), inspect.FormatCompressed, 12, ""},
		"escaped slashes":         {strings.ReplaceAll(compressed, "/", `\/`), inspect.FormatCompressed, 12, ""},
		"plain":                   {string(state.Plain()), inspect.FormatPlain, 12, ""},
		"repeats count once":      {string(fixture.New().State().Repeated().Compressed()), inspect.FormatCompressed, 12, ""},
		"compressed empty object": {string(fixture.Compress([]byte("{}"))), inspect.FormatCompressed, 0, ""},
		"null":                    {"null", inspect.FormatEmpty, 0, ""},
		"absent":                  {"", inspect.FormatEmpty, 0, ""},
		"empty object":            {"{ }", inspect.FormatEmpty, 0, ""},
		"foreign":                 {string(fixture.Foreign), inspect.FormatForeign, 0, ""},
		"foreign with a state":    {`{"state":"ready","zone":"a"}`, inspect.FormatForeign, 0, ""},
		"foreign list":            {`[1]`, inspect.FormatForeign, 0, ""},
		"truncated":               {compressed[:410] + `"}`, inspect.FormatUnreadable, 0, "truncated"},
		"not base64":              {`{"state":"!!"}`, inspect.FormatUnreadable, 0, "not base64"},
		"not gzip":                {`{"state":"bm90IGEgZ3ppcCBzdHJlYW0="}`, inspect.FormatUnreadable, 0, "not a gzip stream"},
		"not JSON":                {`{"state":`, inspect.FormatUnreadable, 0, "not JSON"},
		"null inside":             {string(fixture.Compress([]byte("null"))), inspect.FormatUnreadable, 0, "panic"},
		"invalid unrelated field": {`{"machineDeployments":{"a":{"machines":[{"spec":{"drainTimeout":"soon"}}]}}}`, inspect.FormatUnreadable, 0, "soon"},
	} {
		t.Run(name, func(t *testing.T) {
			got := decode([]byte(c.raw))
			if got.Format != c.format || len(got.State.Machines) != c.machines || (got.Err == nil) != (c.cause == "") || !strings.Contains(fmt.Sprint(got.Err), c.cause) {
				t.Fatalf("got %s with %d machines and error %v", got.Format, len(got.State.Machines), got.Err)
			}
		})
	}
}

func TestRepeatedMachineBelongsToDeploymentInNameLabel(t *testing.T) {
	const machine = `{"metadata":{"name":"m","labels":{"name":"b"}}}`
	state := decode([]byte(`{"machineDeployments":{"a":{"machines":[` + machine + `]},"b":{"machines":[` + machine + `]},"c":{"machines":[` + machine + `]}}}`)).State
	if len(state.Machines) != 1 || state.Machines[0].Deployment != "b" || len(state.Repeats()) != 2 {
		t.Fatalf("got %+v with %d repeats", state.Machines, len(state.Repeats()))
	}
	if tidy := state.Tidied(); len(tidy.Repeats()) != 0 || !tidy.Agrees(state) || len(state.Repeats()) != 2 {
		t.Fatal("Tidied must drop the repeats, and must not change the original")
	}
}

func TestNodeNameInStatus(t *testing.T) {
	state := decode([]byte(`{"machineDeployments":{"a":{"machines":[{"metadata":{"name":"m"},"status":{"node":"old"}},
		{"metadata":{"name":"n","labels":{"node":"label"}},"status":{"node":"old"}}]}}}`)).State
	if state.Machines[0].Node != "old" || state.Machines[1].Node != "label" {
		t.Fatalf("got nodes %q and %q", state.Machines[0].Node, state.Machines[1].Node)
	}
	// gardenlet's hand-over drops the field, and must still count as the same state.
	if handedOver := decode(bytes.ReplaceAll(state.Plain(), []byte(`"node":"old"`), nil)).State; !handedOver.Agrees(state) {
		t.Fatalf("got %+v", handedOver.Machines)
	}
}

func TestLimits(t *testing.T) {
	const head, tail = `{"machineDeployments":{"a":{"machines":[`, `{}]}}}`
	for limit, content := range map[string]io.Reader{
		"256 MiB inflated":      fixture.Repeat("", " ", inspect.MaxInflatedBytes-1, "{}"),
		"500000 objects":        fixture.Repeat(head, "{},", inspect.MaxObjects-1, tail),
		"100 levels of nesting": fixture.Repeat(head+`{"x":`, "[", 200, ""),
		"3 MiB for one object":  fixture.Repeat(head+`{"x":"`, "x", inspect.MaxObjectBytes, `"},`+tail),
		"16 repeats of a key":   fixture.Repeat(`{"machineDeployments":{"a":{`, `"machines":[{"x":1}],`, 17, `"replicas":1}}}`),
	} {
		if c := decode(fixture.CompressStream(content)); !c.PastLimit() || !strings.Contains(c.Err.Error(), "past the limit of "+limit) {
			t.Errorf("want the limit of %s, got %v", limit, c.Err)
		}
	}
	if c := decode(fixture.CompressStream(fixture.Repeat(head, "{},", inspect.MaxObjects-2, tail))); c.Err != nil {
		t.Errorf("exactly at the limit: %v", c.Err)
	}
}

// The size in a gzip trailer is only that of the stream's last member.
func TestMultiMemberGzipStream(t *testing.T) {
	plain := fixture.New().State().Plain()
	var stream []byte
	for _, part := range [][]byte{plain[:len(plain)-10], plain[len(plain)-10:]} {
		var member struct{ State []byte }
		if err := json.Unmarshal(fixture.Compress(part), &member); err != nil {
			t.Fatal(err)
		}
		stream = append(stream, member.State...)
	}
	if c := decode(fixture.JSON(map[string][]byte{"state": stream})); len(c.State.Machines) != 12 {
		t.Fatalf("got %d machines: %v", len(c.State.Machines), c.Err)
	}
}

func TestIdentitiesDoNotShareThePooledBuffer(t *testing.T) {
	decoder := inspect.Decoder{IdentitiesOnly: true}
	raw := fixture.New().State().Compressed()
	first := decoder.Decode(inspect.SourceWorker, raw)
	decoder.Decode(inspect.SourceWorker, fixture.NewShoot("x", "other", fixture.Small, fixture.Now).State().Compressed())
	if !first.State.Agrees(decode(raw).State) || string(first.State.Machines[0].JSON()) != "{}" {
		t.Fatal("a later decode has changed the first, or its JSON was kept")
	}
}

// The comparison with Gardener's own decoder is in the end-to-end module.
func FuzzDecode(f *testing.F) {
	state := fixture.NewShoot("a", "b", fixture.Size{Pools: 1, Zones: 1, PerZone: 2}, fixture.Now).State()
	for _, seed := range [][]byte{state.Plain(), state.Compressed(), fixture.Foreign, []byte(`{"machineDeployments":{"a":null,"b":{"x":1,"machines":[null,{}]}},"y":[]}`)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		c := decode(raw)
		if !c.Format.IsMachineState() {
			return
		}
		again := decode(c.State.Compressed())
		if again.Err != nil || !again.State.Agrees(c.State) || len(inspect.Diff(c.State, again.State, inspect.DiffOptions{KeepNoise: true})) > 0 {
			t.Fatalf("the state differs after encoding and decoding: %v", again.Err)
		}
	})
}
