package expect

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// Blocks returns the sh blocks of a page that follow that comment.
func Blocks(t *testing.T, l *landscape.Landscape, page, comment string) (scripts []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(l.Root, "docs", page))
	NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)<!-- "+comment+" -->\n```sh\n(.*?)```").FindAllSubmatch(text, -1) {
		scripts = append(scripts, string(match[1]))
	}
	if len(scripts) == 0 {
		t.Fatalf("%s has no %s block", page, comment)
	}
	return scripts
}
