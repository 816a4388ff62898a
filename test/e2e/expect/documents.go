package expect

import (
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// List is what the plugin prints with -o json.
type List[T any] struct{ Items []T }

// Checked has the fields of check's items that the tests read.
type Checked struct {
	Name, To   string
	Stage      inspect.Stage
	Unread     []inspect.Gap
	LastErrors []struct{ Kind, Message string }
	*validate.Report
}
