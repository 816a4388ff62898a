// Package compat_test fails if something that the last release offers is gone or has changed incompatibly.
package compat_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var (
	treeDir = flag.String("tree", "../..", "the source tree to examine")
	record  = flag.String("record", "", "write the baseline first, and name this `commit` in it")
)

const promisesFile = "testdata/promises.txt"

// promises maps a name, such as "flag get --output", to its properties, such as "-o" and "=json".
// A later release may add names and properties, and may remove none.
type promises map[string][]string

func (p promises) add(name string, properties ...string) {
	all := slices.Concat(p[name], properties)
	slices.Sort(all)
	p[name] = slices.Compact(all)
}

func parsePromises(text string) promises {
	p := promises{}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			name, properties, _ := strings.Cut(strings.TrimSpace(line), ": ")
			p.add(name, strings.Fields(properties)...)
		}
	}
	return p
}

func (p promises) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p)) {
		text.WriteString(name)
		if len(p[name]) > 0 {
			text.WriteString(": " + strings.Join(p[name], " "))
		}
		text.WriteString("\n")
	}
	return text.String()
}

// brokenBy describes each promise that current does not keep.
func (p promises) brokenBy(current promises) []string {
	var broken []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		properties, exists := current[name]
		if !exists {
			broken = append(broken, name+": removed")
			continue
		}
		for _, property := range p[name] {
			if !slices.Contains(properties, property) {
				broken = append(broken, fmt.Sprintf("%s: lost %q", name, property))
			}
		}
	}
	return broken
}

func TestPromises(t *testing.T) {
	tree := buildTree(t)
	current := promises{}
	tree.addVerbsAndFlags(t, current)
	tree.addRules(t, current)
	tree.addJSONFields(t, current)
	addExampleNames(t, current)
	tree.addChartValues(t, current)
	tree.addWebhookFlags(t, current)
	tree.addPathsAndMetrics(t, current)
	if *record != "" {
		writeBaseline(t, current)
	}

	baseline := string(must(os.ReadFile(promisesFile)))
	for _, message := range parsePromises(baseline).brokenBy(current) {
		t.Error(message)
	}
	if t.Failed() {
		return
	}

	// Each case makes a line of the baseline promise something that the tree does not have.
	for _, c := range []struct{ old, changed, want string }{
		{"verb repair\n", "verb fix\n", "verb fix: removed"},
		{"flag check --to:", "flag check --target:", "flag check --target: removed"},
		{"flag * --namespace: -n", "flag * --namespace: -N", `flag * --namespace: lost "-N"`},
		{"flag get --output:", "flag get --output: =csv", `flag get --output: lost "=csv"`},
		{"flag repair --apply: bool", "flag repair --apply: value", `flag repair --apply: lost "value"`},
		{"webhook-flag --strict:", "webhook-flag --lax:", "webhook-flag --lax: removed"},
		{"webhook-flag --mode:", "webhook-flag --mode: =off", `webhook-flag --mode: lost "=off"`},
		{"rule stale-state\n", "rule old-state\n", "rule old-state: removed"},
		{"json verify items[].from:", "json verify items[].origin:", "json verify items[].origin: removed"},
		{"json export savedAt:", "json export savedAt: always", `json export savedAt: lost "always"`},
		{"json diff left.machines: always number", "json diff left.machines: always array", `json diff left.machines: lost "array"`},
		{"example pkg/inspect:", "example pkg/inspect: Encode", `example pkg/inspect: lost "Encode"`},
		{"_errors_total:", "_failures_total:", "metric machinestate_webhook_failures_total: removed"},
		{"_state_bytes:", "_state_bytes: shoot=a", `metric machinestate_webhook_state_bytes: lost "shoot=a"`},
		{"path /validate-worker:", "path /validate-worker: garden", `path /validate-worker: lost "garden"`},
		{"chart image.tag:", "chart image.digest:", "chart image.digest: removed"},
		{"chart usablePorts:", "chart usablePorts: used", `chart usablePorts: lost "used"`},
	} {
		got := parsePromises(strings.Replace(baseline, c.old, c.changed, 1)).brokenBy(current)
		if !slices.Contains(got, c.want) {
			t.Errorf("with %q in the baseline: got %q, want %q", c.changed, got, c.want)
		}
	}
}

func writeBaseline(t *testing.T, p promises) {
	t.Helper()
	content := fmt.Appendf(nil, "# Recorded from commit %s by make baseline. Do not edit.\n%s", *record, p)
	if err := os.WriteFile(promisesFile, content, 0o644); err != nil {
		t.Fatal(err)
	}
}

// must is for steps that fail only if the test's own setup is broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
