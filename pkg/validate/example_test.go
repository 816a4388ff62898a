package validate_test

import (
	"fmt"
	"log"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

func Example() {
	// A Worker in which a provider extension has left an empty object.
	worker, err := inspect.ParseWorker([]byte(`{"metadata": {"name": "shop"}, "status": {"state": {}}}`))
	if err != nil {
		log.Fatal(err)
	}
	shoot := &inspect.Snapshot{Namespace: "garden-dev", Name: "shop", Worker: worker}
	shoot.DecodeCopies()

	report := validate.Check(shoot, validate.Options{})
	fmt.Println(report.Verdict)
	for _, finding := range report.Findings {
		fmt.Println(finding.Severity, finding.Rule+":", finding.Command)
	}
	// Output:
	// stop
	// error duplicate-state: kubectl machinestate repair shop -n garden-dev --apply
}
