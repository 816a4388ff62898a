package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/test/fixture"
)

func yqPath(b *testing.B) string {
	b.Helper()
	out, err := exec.CommandContext(b.Context(), filepath.Join(land().Root, "hack", "tool.sh"), "yq").Output()
	must(b, err)
	return strings.TrimSpace(string(out))
}

func BenchmarkGetYAML(b *testing.B) {
	text, err := yaml.JSONToYAML(largeWorld().Dump())
	must(b, err)
	b.Logf("the dump has %s", words.Bytes(len(text)))
	path := writeInput(b, "dump.yaml", text)

	const columns = `.items[] | select(.kind == "Machine") | [.metadata.name, .metadata.labels.name,
		.spec.nodeTemplate.metadata.labels["topology.kubernetes.io/zone"], .status.currentStatus.phase,
		.metadata.labels.node, .spec.providerID] | @tsv`
	yq := yqPath(b)
	ours := []string{"get", "-o", "wide", "-f", path}
	race(b, 10, runs(b, 0, pluginPath(), ours...), runs(b, 0, yq, columns, path))
	b.ReportMetric(memoryOf(b, pluginPath(), ours...), "MiB")
	b.ReportMetric(memoryOf(b, yq, columns, path), "peer-MiB")
}

func BenchmarkExportYAML(b *testing.B) {
	w := hugeWorld()
	live := writeInput(b, "dump.json", w.Dump())
	saved := writeShootState(b, w, asGardenerStores(b, w.State()))
	export := filepath.Join(b.TempDir(), "export.yaml")
	b.Run("shootstate", func(b *testing.B) { measure(b, 0, "export", "-f", saved, "--output-file", export, "--force") })
	b.Run("live", func(b *testing.B) { measure(b, 0, "export", "-f", live, "--output-file", export, "--force") })
	b.Run("read", func(b *testing.B) {
		runs(b, 0, pluginPath(), "export", "-f", saved, "--output-file", export, "--force")()
		measure(b, 0, "get", "-f", export)
	})
}

func BenchmarkHostileYAML(b *testing.B) {
	shoot := "- " + string(fixture.JSON(fixture.New().Shoot)) + "\n"
	for _, c := range []struct {
		name, head, unit string
		times            int
		tail             string
		code             int
	}{
		{name: "CR", unit: "- a\r", times: 12_000_000, code: 2},
		{name: "NEL", unit: "- a\u0085", times: 12_000_000, code: 2},
		{name: "LS", unit: "- a\u2028", times: 12_000_000, code: 2},
		{name: "tiny-items", unit: "- a: b\n", times: 3_000_000, code: 2},
		{name: "tiny-values", unit: "- a: b\n  c: d\n  e: f\n  g: h\n  i: j\n  k: l\n", times: 499_000, code: 2},
		// The following are just within the limits on YAML, so they are parsed.
		{name: "most-values", unit: "- aaa: bbbbbb\n  ccc: dddddd\n  eee: ffffff\n", times: 499_000, tail: shoot},
		{name: "most-at-once", head: "- &a b\n", unit: "- a: b\n", times: 499_000, tail: shoot + "- *a\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := c.head + strings.Repeat(c.unit, c.times) + c.tail
			measure(b, c.code, "get", "-f", writeInput(b, "items.yaml", []byte(text)))
		})
	}
}
