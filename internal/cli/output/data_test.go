package output_test

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/cli/output"
)

func TestOutputThatIsNotReadBackStaysYAMLAtAnySize(t *testing.T) {
	text, err := output.Data(output.YAML, output.List[string]{Items: []string{strings.Repeat(",", 4_000_000)}})
	if err != nil || !strings.HasPrefix(string(text), "items:\n") {
		t.Errorf("got %.20q, %v", text, err)
	}
}
