package compat_test

import (
	"cmp"
	"encoding/json"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// documents names the Go type behind each JSON output. The types give the fields, since no example has
// all optional ones. Real output then shows that the verb prints that type.
var documents = []struct{ name, verb, format, root, pkg, typeName string }{
	{"get", "get", "json", "items[]", "internal/cli/get", "Item"},
	{"check", "check", "json", "items[]", "internal/cli/check", "Item"},
	{"verify", "verify", "json", "items[]", "internal/verify", "Report"},
	{"migrate", "migrate", "json", "", "internal/migrate", "Report"},
	{"explain", "explain", "json", "items[]", "pkg/validate", "Rule"},
	{"diff", "diff", "json", "", "internal/cli/diff", "Comparison"},
	{"merge-patch", "diff", "merge-patch", "", "internal/cli/diff", "MergePatch"},
	{"export", "export", "json", "", "pkg/inspect", "Export"},
}

func (tr *tree) addJSONFields(t *testing.T, p promises) {
	t.Helper()
	packages := newImporter(t)
	// A package that is imported only indirectly lacks its constants.
	for path := range strings.FieldsSeq(goCommand(t, "list", "./pkg/...", "./internal/...")) {
		_, _ = packages.Import(path) // This fails for packages that no program uses.
	}
	for _, d := range documents {
		pkg, err := packages.Import(module + d.pkg)
		if err != nil || pkg.Scope().Lookup(d.typeName) == nil {
			t.Fatalf("%s.%s is gone: name the type of %s -o %s in documents", d.pkg, d.typeName, d.verb, d.format)
		}
		fields := jsonFields{}
		if d.root != "" {
			promises(fields).add("items", "array", "always")
		}
		fields.addType(d.root, pkg.Scope().Lookup(d.typeName).Type())

		var document any
		r := tr.runVerb(t, d.verb, "-o", d.format)
		if err := json.NewDecoder(strings.NewReader(r.stdout)).Decode(&document); err != nil {
			t.Fatalf("%s -o %s: %v\n%s", d.verb, d.format, err, r.stderr)
		}
		for _, mismatch := range slices.Compact(slices.Sorted(slices.Values(fields.mismatches("", document)))) {
			t.Errorf("%s -o %s does not print a %s: %s", d.verb, d.format, d.typeName, mismatch)
		}
		for path, properties := range fields {
			// An array's line and its fields' lines imply those of its objects.
			if path != "" && (!strings.HasSuffix(path, "[]") || !slices.Contains(properties, "object")) {
				p.add("json "+d.name+" "+path, properties...)
			}
		}
	}
}

// jsonFields maps a path, such as items[].name, to its JSON type, "always" unless it can be omitted, and
// "=VALUE" for each constant of its Go type.
type jsonFields promises

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func (f jsonFields) addType(path string, t types.Type) {
	add := func(properties ...string) { promises(f).add(path, properties...) }
	switch types.Unalias(t).String() {
	case "time.Time":
		add("string")
		return
	case "encoding/json.RawMessage", "encoding/json/jsontext.Value", "github.com/go-json-experiment/json/jsontext.Value":
		add("any")
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		f.addType(path, u.Elem())
	case *types.Slice:
		add("array")
		f.addType(path+"[]", u.Elem())
	case *types.Map:
		add("map")
		add(constantsOf(u.Key())...)
		f.addType(path+"[]", u.Elem())
	case *types.Struct:
		add("object")
		for i := range u.NumFields() {
			f.addField(path, u.Field(i), reflect.StructTag(u.Tag(i)).Get("json"))
		}
	case *types.Basic:
		switch {
		case u.Info()&types.IsString != 0:
			add("string")
			add(constantsOf(t)...)
		case u.Info()&types.IsBoolean != 0:
			add("boolean")
		default:
			add("number")
		}
	default:
		add("any")
	}
}

func (f jsonFields) addField(parent string, field *types.Var, tag string) {
	name, options, _ := strings.Cut(tag, ",")
	switch {
	case field.Embedded() && name == "":
		f.addType(parent, field.Type())
	case field.Exported() && tag != "-":
		path := join(parent, cmp.Or(name, field.Name()))
		f.addType(path, field.Type())
		if !strings.Contains(options, "omit") {
			promises(f).add(path, "always")
		}
	}
}

func constantsOf(t types.Type) []string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return nil
	}
	var values []string
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Exported() && types.Identical(c.Type(), t) {
			// Properties are separated by spaces.
			values = append(values, "="+strings.ReplaceAll(constant.StringVal(c.Val()), " ", "+"))
		}
	}
	return values
}

// mismatches lists where a decoded value does not have the shape that f describes.
func (f jsonFields) mismatches(path string, value any) []string {
	if slices.Contains(f[path], "any") {
		return nil
	}
	var kind string
	var found []string
	switch value := value.(type) {
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	case float64:
		kind = "number"
	case []any:
		kind = "array"
		for _, item := range value {
			found = append(found, f.mismatches(path+"[]", item)...)
		}
	case map[string]any:
		if slices.Contains(f[path], "map") {
			return nil
		}
		kind = "object"
		for name, field := range value {
			found = append(found, f.mismatches(join(path, name), field)...)
		}
		for field, properties := range f {
			name := field[strings.LastIndex(field, ".")+1:]
			if _, printed := value[name]; !printed && field == join(path, name) && slices.Contains(properties, "always") {
				found = append(found, field+" is missing")
			}
		}
	default:
		kind = "null"
	}
	if path != "" && !slices.Contains(f[path], kind) {
		found = append(found, path+" is an unexpected "+kind)
	}
	return found
}

func TestMismatchesOfJSON(t *testing.T) {
	fields := jsonFields(parsePromises("items: always array\nitems[]: object\nitems[].name: always string\nitems[].size: number\n"))
	for text, want := range map[string][]string{
		`{"items":[{"name":"a"}]}`:            nil,
		`{"items":[{"size":1}]}`:              {"items[].name is missing"},
		`{"items":[{"name":"a","size":"1"}]}`: {"items[].size is an unexpected string"},
		`{"items":null}`:                      {"items is an unexpected null"},
	} {
		var document any
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		if got := fields.mismatches("", document); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
