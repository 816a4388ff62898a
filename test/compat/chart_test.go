package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type schema struct {
	Type       string
	Enum       []string
	Properties map[string]schema
}

func chartSchema(t *testing.T) schema {
	t.Helper()
	var s schema
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(*treeDir, "deploy/chart/values.schema.json"))), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// installations together reach every value. Some values count only beside others.
var installations = []string{
	`alerts.enabled=true`,
	`kubeconfigSecret="a",certificates={"source":"secret","secretName":"a","caBundle":"a"}`,
	`certificates.source="cert-manager"`,
}

// samples are values to try, by JSON type.
var samples = map[string][]string{
	"boolean": {`false`, `true`},
	"integer": {`7`},
	"string":  {`"sample"`, `"https://sample"`},
	"object":  {`{"name":"sample"}`},
	"array":   {`[{"name":"sample"}]`},
}

// addChartValues gives each value its type, "=VALUE" for each choice, and "used" if it changes the manifests.
func (tr *tree) addChartValues(t *testing.T, p promises) {
	t.Helper()
	unchanged := map[string]string{}
	for _, installation := range installations {
		unchanged[installation] = output(t, nil, tr.helm, helmTemplate(installation)...)
	}
	isUsed := func(path string, values []string) bool {
		for _, installation := range installations {
			for _, value := range values {
				if r := run(t, nil, tr.helm, helmTemplate(installation, path+"="+value)...); r.exitCode == 0 && r.stdout != unchanged[installation] {
					return true
				}
			}
		}
		return false
	}

	var walk func(path string, s schema)
	walk = func(path string, s schema) {
		for name, property := range s.Properties {
			walk(join(path, name), property)
		}
		if len(s.Properties) > 0 {
			return
		}
		p.add("chart "+path, s.Type)
		values := samples[s.Type]
		if len(s.Enum) > 0 {
			values = nil
		}
		for _, choice := range s.Enum {
			p.add("chart "+path, "="+choice)
			values = append(values, `"`+choice+`"`)
		}
		if isUsed(path, values) {
			p.add("chart "+path, "used")
		}
	}
	walk("", chartSchema(t))
}

// helmTemplate returns helm's arguments for settings of the form PATH=JSON.
func helmTemplate(settings ...string) []string {
	return []string{"template", "machinestate", "deploy/chart", "--set-json", strings.Join(settings, ",")}
}
