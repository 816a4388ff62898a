package compat_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

// apiDir has a file of declarations per package. They are Go source, since the compiler's export data
// cannot be reviewed and changes with the toolchain.
const apiDir = "testdata/api"

func apiFile(pkg string) string {
	return filepath.Join(apiDir, strings.ReplaceAll(strings.TrimPrefix(pkg, module+"pkg/"), "/", ".")+".txt")
}

func packageOf(apiFile string) string {
	return module + "pkg/" + strings.ReplaceAll(strings.TrimSuffix(filepath.Base(apiFile), ".txt"), ".", "/")
}

func TestAPI(t *testing.T) {
	packages := newImporter(t)
	if *record != "" {
		if err := os.RemoveAll(apiDir); err != nil {
			t.Fatal(err)
		}
		for path := range strings.FieldsSeq(goCommand(t, "list", "./pkg/...")) {
			writeBaseline(t, apiFile(path), "//", declarations(must(packages.Import(path))))
			// Additions count here too: the file must describe the package exactly.
			if changes := compareAPI(packages, path, string(must(os.ReadFile(apiFile(path))))); len(changes) > 0 {
				t.Fatalf("the declarations of %s are incomplete: %v", path, changes)
			}
		}
	}

	for _, file := range must(os.ReadDir(apiDir)) {
		path := packageOf(file.Name())
		for _, message := range incompatible(compareAPI(packages, path, string(must(os.ReadFile(apiFile(path)))))) {
			t.Errorf("%s: %s", path, message)
		}
	}
	if t.Failed() {
		return
	}

	// Each case makes the baseline declare something that the tree does not have.
	const inspect = module + "pkg/inspect"
	baseline := string(must(os.ReadFile(apiFile(inspect))))
	for _, c := range []struct{ old, changed, want string }{
		{"func ParseExport(", "func ReadExport(", "ReadExport: removed"},
		{"func ParseExport(data []byte", "func ParseExport(data string", "ParseExport: changed from"},
		{"*Snapshot) Stage(", "*Snapshot) Phase(", "(*Snapshot).Phase: removed"},
		{"type Export struct {", "type Export struct {\nOwner string", "Export.Owner: removed"},
		{`"MachineStateExport"`, `"Export"`, "ExportKind: value changed"},
	} {
		got := incompatible(compareAPI(packages, inspect, strings.Replace(baseline, c.old, c.changed, 1)))
		if !strings.Contains(strings.Join(got, "\n"), c.want) {
			t.Errorf("with %q in the baseline: got %q, want %q", c.changed, got, c.want)
		}
	}
	if got := incompatible(compareAPI(packages, module+"pkg/gone", "package gone")); len(got) == 0 {
		t.Error("a removed package counts as compatible")
	}
}

func incompatible(changes []apidiff.Change) []string {
	var messages []string
	for _, change := range changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// compareAPI compares declarations with the tree's package. It reports an error as an incompatible change:
// the package, or a type that it took from another one, is gone.
func compareAPI(packages types.Importer, path, declared string) []apidiff.Change {
	current, err := packages.Import(path)
	if err != nil {
		return []apidiff.Change{{Message: err.Error()}}
	}
	files := token.NewFileSet()
	file := must(parser.ParseFile(files, apiFile(path), declared, 0))
	released, err := (&types.Config{Importer: packages, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
	if err != nil {
		return []apidiff.Change{{Message: err.Error()}}
	}
	return apidiff.Changes(released, current).Changes
}

// generatedName matches what the compiler calls an unnamed result.
var generatedName = regexp.MustCompile(`#rv\d+ `)

// declarations returns a package's exported API as Go source without function bodies.
func declarations(pkg *types.Package) string {
	imports := map[string]string{}
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		name := other.Name()
		if strings.HasPrefix(name, "v1") {
			name = filepath.Base(filepath.Dir(other.Path())) + name
		}
		imports[other.Path()] = name
		return name
	}

	var body strings.Builder
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			typeName := types.TypeString(object.Type(), qualify)
			if strings.HasPrefix(typeName, "untyped") {
				typeName = ""
			}
			fmt.Fprintf(&body, "const %s %s = %s\n", name, typeName, object.Val().ExactString())
		case *types.TypeName:
			body.WriteString(typeDeclaration(object, qualify))
		default:
			fmt.Fprintln(&body, types.ObjectString(object, qualify))
		}
	}

	source := fmt.Appendf(nil, "package %s\n", pkg.Name())
	for _, path := range slices.Sorted(maps.Keys(imports)) {
		source = fmt.Appendf(source, "import %s %q\n", imports[path], path)
	}
	source = append(source, generatedName.ReplaceAllString(body.String(), "")...)
	return "\n" + string(must(format.Source(source)))
}

// typeDeclaration returns a type with its exported fields and methods.
func typeDeclaration(object *types.TypeName, qualify types.Qualifier) string {
	named, isDefined := object.Type().(*types.Named)
	if !isDefined {
		return types.ObjectString(object, qualify) + "\n"
	}
	var text strings.Builder
	if structure, ok := named.Underlying().(*types.Struct); ok {
		fmt.Fprintf(&text, "type %s struct {\n", types.TypeString(named, qualify))
		for field := range structure.Fields() {
			switch {
			case field.Embedded():
				fmt.Fprintln(&text, types.TypeString(field.Type(), qualify))
			case field.Exported():
				fmt.Fprintln(&text, field.Name(), types.TypeString(field.Type(), qualify))
			}
		}
		if !types.Comparable(named) {
			// The field that rules out == may be an unexported one.
			text.WriteString("_ [0]func()\n")
		}
		text.WriteString("}\n")
	} else {
		fmt.Fprintln(&text, types.ObjectString(object, qualify))
	}
	for method := range named.Methods() {
		if method.Exported() {
			signature := strings.TrimPrefix(types.TypeString(method.Type(), qualify), "func")
			fmt.Fprintf(&text, "func (%s) %s%s\n", types.TypeString(method.Signature().Recv().Type(), qualify), method.Name(), signature)
		}
	}
	return text.String()
}
