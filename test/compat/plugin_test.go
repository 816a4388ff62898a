package compat_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

// exampleArgs let a verb run to its end without a cluster.
var exampleArgs = map[string][]string{
	"get":     {"-f", "examples/duplicate.yaml"},
	"check":   {"-f", "examples/duplicate.yaml"},
	"migrate": {"shop", "--to", "seed-b", "-f", "examples/healthy.yaml"},
	"repair":  {"shop", "-f", "examples/duplicate.yaml"},
	"verify":  {"--against", "examples/export.yaml", "-f", "examples/healthy.yaml"},
}

func (tr *tree) runPlugin(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, []string{"KUBECONFIG=" + tr.kubeconfig, "KUBECTL_EXTERNAL_DIFF="}, tr.plugin, args...)
}

// runVerb runs a verb on the examples.
func (tr *tree) runVerb(t *testing.T, verb string, flags ...string) result {
	t.Helper()
	args := exampleArgs[verb]
	// These two write whole Machines, which a dump does not have.
	if verb == "diff" || verb == "export" {
		args = []string{"-f", tr.objects}
	}
	return tr.runPlugin(t, slices.Concat(strings.Fields(verb), args, flags)...)
}

// complete returns what the shell is offered for the last of args. The verb is empty for the plugin itself.
func (tr *tree) complete(t *testing.T, verb string, args ...string) []string {
	t.Helper()
	var words []string
	for line := range strings.Lines(tr.runPlugin(t, slices.Concat([]string{"__complete"}, strings.Fields(verb), args)...).stdout) {
		if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
			words = append(words, word)
		}
	}
	return words
}

// addVerbsAndFlags lists the flags that all verbs share under the verb *.
func (tr *tree) addVerbsAndFlags(t *testing.T, p promises) {
	t.Helper()
	flags := map[string]promises{"": tr.flagNames(t, "")}
	for _, verb := range tr.complete(t, "", "") {
		p.add("verb " + verb)
		flags[verb] = tr.flagNames(t, verb)
	}
	shared := maps.Clone(flags[""])
	for _, ofVerb := range flags {
		maps.DeleteFunc(shared, func(name string, shorthand []string) bool {
			other, exists := ofVerb[name]
			return !exists || !slices.Equal(shorthand, other)
		})
	}

	for name, shorthand := range shared {
		p.add("flag * "+name, slices.Concat(shorthand, tr.flagValues(t, "get", name))...)
	}
	for verb, ofVerb := range flags {
		for name, shorthand := range ofVerb {
			if _, isShared := shared[name]; !isShared {
				p.add(strings.TrimSpace("flag "+verb)+" "+name, slices.Concat(shorthand, tr.flagValues(t, verb, name))...)
			}
		}
	}
}

// flagNames maps a verb's flags to their shorthands, which the completion lists right after them.
func (tr *tree) flagNames(t *testing.T, verb string) promises {
	t.Helper()
	flags := promises{}
	var name string
	for _, word := range tr.complete(t, verb, "-") {
		if strings.HasPrefix(word, "--") {
			name = word
			flags.add(name)
		} else {
			flags.add(name, word)
		}
	}
	return flags
}

// flagValues returns "bool" or "value", and "=VALUE" for each value that is both offered and accepted.
func (tr *tree) flagValues(t *testing.T, verb, name string) []string {
	t.Helper()
	if tr.runVerb(t, verb, "--help", name).exitCode == 0 {
		return []string{"bool"}
	}
	properties := []string{"value"}
	offered := tr.complete(t, verb, name, "")
	if len(offered) == 0 {
		return properties
	}
	// An accepted value can fail too, for lack of such a copy. So compare with how an unknown one is refused.
	const unknown = "no-such-value"
	refusal := tr.runVerb(t, verb, name, unknown).stderr
	for _, value := range offered {
		argument := value
		if strings.HasSuffix(value, "=") {
			argument += "{.items}"
		}
		if tr.runVerb(t, verb, name, argument).stderr != strings.ReplaceAll(refusal, unknown, argument) {
			properties = append(properties, "="+value)
		}
	}
	return properties
}

func (tr *tree) addRules(t *testing.T, p promises) {
	t.Helper()
	var rules struct{ Items []struct{ Name string } }
	if err := json.Unmarshal([]byte(tr.runVerb(t, "explain", "-o", "json").stdout), &rules); err != nil {
		t.Fatalf("explain -o json: %v", err)
	}
	for _, rule := range rules.Items {
		p.add("rule " + rule.Name)
	}
}
