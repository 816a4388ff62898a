package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// Each benchmark alternates with its peer within one run, and reports medians. Run each once: -benchtime 1x.

func percentile(samples []time.Duration, p float64) time.Duration {
	return slices.Sorted(slices.Values(samples))[int(float64(len(samples)-1)*p)]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// race times both alternately, after one round to warm up.
func race(b *testing.B, rounds int, ours, peer func()) {
	b.Helper()
	var samples [2][]time.Duration
	for round := range rounds + 1 {
		for i, run := range []func(){ours, peer} {
			start := time.Now()
			run()
			if round > 0 {
				samples[i] = append(samples[i], time.Since(start))
			}
		}
	}
	own, other := percentile(samples[0], 0.5), percentile(samples[1], 0.5)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds(own), "ms")
	b.ReportMetric(milliseconds(other), "peer-ms")
	b.ReportMetric(float64(other)/float64(own), "times-as-fast")
}

// command returns a program whose output is discarded.
func command(b *testing.B, program string, args ...string) *exec.Cmd {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Env = land().Kubectl(b.Context()).Env
	return cmd
}

// runs returns a function that runs the program and expects that exit code.
func runs(b *testing.B, code int, program string, args ...string) func() {
	b.Helper()
	return func() {
		cmd := command(b, program, args...)
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != code {
			b.Fatalf("%v: %v, want exit code %d", cmd.Args, err, code)
		}
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMiB reads a process's peak resident memory. What wait reports would include this process's own.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kib, _ := strconv.ParseFloat(string(match[1]), 64)
	return kib / 1024
}

// memoryOf runs a program, and samples its peak memory every millisecond.
func memoryOf(b *testing.B, program string, args ...string) (mib float64) {
	b.Helper()
	cmd := command(b, program, args...)
	must(b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case <-done:
			return mib
		case <-time.After(time.Millisecond):
			mib = max(mib, peakMiB(cmd.Process.Pid))
		}
	}
}

// measure reports the time and the peak memory of the plugin, in two runs.
func measure(b *testing.B, code int, args ...string) {
	b.Helper()
	start := time.Now()
	runs(b, code, pluginPath(), args...)()
	b.ReportMetric(milliseconds(time.Since(start)), "ms")
	b.ReportMetric(memoryOf(b, pluginPath(), args...), "MiB")
	b.ReportMetric(0, "ns/op")
}

func writeInput(b *testing.B, name string, data []byte) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	must(b, os.WriteFile(path, data, 0o600))
	return path
}

func pluginPath() string { return land().Bin("kubectl-machinestate") }

// writeShootState writes what kubectl get shootstate -o json prints.
func writeShootState(b *testing.B, w *fixture.World, raw []byte) string {
	b.Helper()
	data, err := json.MarshalIndent(w.SetSaved(raw).ShootState, "", "    ")
	must(b, err)
	return writeInput(b, "shootstate.json", data)
}

// asGardenerStores compresses with Gardener's own code.
func asGardenerStores(b *testing.B, state *fixture.State) []byte {
	b.Helper()
	var own shootstate.MachineState
	must(b, json.Unmarshal(state.Plain(), &own))
	raw, err := shootstate.MarshalMachineState(&own)
	must(b, err)
	return raw
}

func largeWorld() *fixture.World {
	return fixture.NewShoot(landscape.OpenProject, fmt.Sprintf("big%d", shoots.Add(1)), fixture.Large, time.Now().Truncate(time.Second))
}

// hugeWorld has 51,000 machines.
func hugeWorld() *fixture.World {
	return fixture.NewShoot("dev", "huge", fixture.Size{Pools: 20, Zones: 3, PerZone: 850}, fixture.Now)
}

// pastLimits returns states by the limit that they exceed.
func pastLimits() map[string][]byte {
	const head, tail = `{"machineDeployments":{"a":{"machines":[`, `{}]}}}`
	return map[string][]byte{
		"size":    fixture.CompressStream(fixture.Repeat("", " ", 1<<30, "{}")),
		"objects": fixture.CompressStream(fixture.Repeat(head, `{"metadata":{"name":"m"},"padding":"`+strings.Repeat("x", 470)+`"},`, inspect.MaxObjects, tail)),
		"depth":   fixture.CompressStream(fixture.Repeat(head, "[", 250<<20, "")),
	}
}
