package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// unpack is the pipeline that extracts the state without the plugin.
func unpack(path string) string {
	return `jq -r '.spec.gardener[] | select(.name == "machine-state") | .data.state' ` + path + ` | base64 -d | gunzip`
}

func BenchmarkStart(b *testing.B) {
	race(b, 50, runs(b, 0, pluginPath(), "version"), runs(b, 0, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), "version", "--client"))
}

func BenchmarkGetFile(b *testing.B) {
	w := largeWorld()
	raw := asGardenerStores(b, w.State())
	b.Logf("%s plain, %s stored", words.Bytes(len(w.State().Plain())), words.Bytes(len(raw)))
	path := writeShootState(b, w, raw)
	const rows = ` | jq -r '.machineDeployments[].machines[] | [.metadata.name, .metadata.labels.name, .metadata.labels.node, .spec.providerID] | @tsv'`
	race(b, 30, runs(b, 0, pluginPath(), "get", "-f", path, "-o", "wide"), runs(b, 0, "bash", "-o", "pipefail", "-c", unpack(path)+rows))
}

func BenchmarkDiffFiles(b *testing.B) {
	w := largeWorld()
	fewer := w.State()
	for _, entry := range fewer.MachineDeployments {
		entry.Machines = entry.Machines[1:]
	}
	left, right := writeShootState(b, w, asGardenerStores(b, w.State())), writeShootState(b, w, asGardenerStores(b, fewer))
	race(b, 20, runs(b, 1, pluginPath(), "diff", left, right), runs(b, 1, "bash", "-c", fmt.Sprintf("diff -u <(%s | jq .) <(%s | jq .)", unpack(left), unpack(right))))
}

func BenchmarkDecode(b *testing.B) {
	raw := asGardenerStores(b, largeWorld().State())
	ours := func() { must(b, inspect.Decoder{IdentitiesOnly: true}.Decode(inspect.SourceShootState, raw).Err) }
	peer := func() {
		_, err := shootstate.UnmarshalMachineState(raw)
		must(b, err)
	}
	race(b, 30, ours, peer)
	allocated := func(run func(), times int) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range times {
			run()
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(times) / 1e6
	}
	b.ReportMetric(allocated(peer, 30), "peer-MB")
	// Two collections empty the pool of buffers.
	runtime.GC()
	runtime.GC()
	b.ReportMetric(allocated(ours, 1), "first-MB")
	b.ReportMetric(allocated(ours, 30), "MB")
}

// Here the peer is the same command on a tenth of the machines.
func BenchmarkTenTimesTheSize(b *testing.B) {
	small, huge := largeWorld(), hugeWorld()
	smallPath := writeShootState(b, small, asGardenerStores(b, small.State()))
	hugePath := writeShootState(b, huge, asGardenerStores(b, huge.State()))
	for name, args := range map[string]func(path string) []string{
		"get":   func(path string) []string { return []string{"get", "-o", "wide", "-f", path} },
		"diff":  func(path string) []string { return []string{"diff", path, path} },
		"check": func(path string) []string { return []string{"check", "-f", path} },
	} {
		b.Run(name, func(b *testing.B) {
			code := 0
			if name == "check" {
				code = 1 // That state exceeds etcd's limit.
			}
			race(b, 5, runs(b, code, pluginPath(), args(hugePath)...), runs(b, 0, pluginPath(), args(smallPath)...))
			b.ReportMetric(memoryOf(b, pluginPath(), args(hugePath)...), "MiB")
			b.ReportMetric(memoryOf(b, pluginPath(), args(smallPath)...), "peer-MiB")
		})
	}
}

// Here the peer is the same command on a fifth of the shoots, so 0.2 times as fast is linear.
func BenchmarkVerifyFleetFromFiles(b *testing.B) {
	argsFor := func(shoots int) []string {
		var items []json.RawMessage
		var exports []byte
		for i := range shoots {
			w := fixture.NewShoot("dev", fmt.Sprint("s", i), fixture.Small, fixture.Now).Save().JoinNodes()
			items = append(items, w.Items()...)
			exports = append(exports, fixture.JSON(w.Export())...)
		}
		return []string{"verify", "-f", writeInput(b, "fleet.json", fixture.List(items)), "--against", writeInput(b, "exports.json", exports)}
	}
	all, fifth := argsFor(1000), argsFor(200)
	race(b, 3, runs(b, 0, pluginPath(), all...), runs(b, 0, pluginPath(), fifth...))
	b.ReportMetric(memoryOf(b, pluginPath(), all...), "MiB")
}

// Each state inflates to 48 MiB. One shoot is answered, and all are refused.
func BenchmarkTwentyLargeStates(b *testing.B) {
	machine := string(fixture.JSON(fixture.New().State().Entry(0).Machines[0]))
	state := fixture.CompressStream(fixture.Repeat(`{"machineDeployments":{"a":{"machines":[`, machine+",", 48<<20/len(machine), machine+`]}}}`))
	var items []json.RawMessage
	for i := range 20 {
		items = append(items, fixture.JSON(fixture.NewShoot("dev", fmt.Sprint("s", i), fixture.Small, fixture.Now).SetSaved(state).ShootState))
	}
	list := fixture.List(items)
	path := writeInput(b, "shootstates.json", list)
	b.Run("one", func(b *testing.B) {
		measure(b, 0, "get", "s7", "-f", path)
		b.ReportMetric(float64(len(list))/1e6, "file-MB")
	})
	b.Run("all", func(b *testing.B) { measure(b, 2, "get", "-A", "-f", path) })
}

func BenchmarkPastTheLimits(b *testing.B) {
	for name, raw := range pastLimits() {
		b.Run(name, func(b *testing.B) {
			measure(b, 2, "get", "-f", writeShootState(b, fixture.New(), raw))
		})
	}
}
