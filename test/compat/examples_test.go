package compat_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"testing"
)

// addExampleNames lists the exported names that each package's examples use. The unit tests compile and run
// the examples, so a name that is still there still works.
func addExampleNames(t *testing.T, p promises) {
	t.Helper()
	tree := os.DirFS(*treeDir)
	for _, name := range must(fs.Glob(tree, "pkg/*/example_test.go")) {
		file := must(parser.ParseFile(token.NewFileSet(), name, must(fs.ReadFile(tree, name)), 0))
		for node := range ast.Preorder(file) {
			if identifier, ok := node.(*ast.Ident); ok && identifier.IsExported() {
				p.add("example "+path.Dir(name), identifier.Name)
			}
		}
	}
}
