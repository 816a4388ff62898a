package inspect_test

import (
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

func Example() {
	saved := inspect.Decode(inspect.SourceShootState, []byte(`{"machineDeployments": {"web-z1": {"machines": [
		{"metadata": {"name": "web-z1-a", "labels": {"node": "node-a"}}, "spec": {"providerID": "cloud:///vm-a"}},
		{"metadata": {"name": "web-z1-b", "labels": {"node": "node-b"}}, "spec": {"providerID": "cloud:///vm-b"}}]}}}`))
	inWorker := inspect.Decode(inspect.SourceWorker, []byte(`{}`))
	fmt.Println(saved.Describe(), "and", inWorker.Describe())

	for _, change := range inspect.Diff(saved.State, inWorker.State, inspect.DiffOptions{}) {
		fmt.Println(change.Type, change.Kind, change.Name)
	}
	// Output:
	// plain state with 2 machines and empty state
	// removed MachineDeployment web-z1
	// removed Machine web-z1-a
	// removed Machine web-z1-b
}
