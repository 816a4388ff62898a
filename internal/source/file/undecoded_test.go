package file_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestUndecodableObjectIsAnErrorForItsShootOnly(t *testing.T) {
	w := fixture.New().Save().JoinNodes()
	other := fixture.NewShoot("dev", "web", fixture.Small, fixture.Now)
	replace := func(object []byte, old, broken string) string {
		return strings.Replace(string(w.Dump()), string(object), strings.Replace(string(object), old, broken, 1), 1)
	}
	const canary = `"` + fixture.Canary + `"`
	for want, file := range map[string]string{
		"Shoot shop: /spec/region has":           replace(fixture.JSON(w.Shoot), `"north-1"`, "["+canary+"]"),
		"/spec/gardener is not a list":           replace(fixture.JSON(w.ShootState), `"gardener":[`, `"gardener":`+canary+`,"x":[`),
		"creationTimestamp is not an RFC 3339":   replace(fixture.JSON(w.Machines[0]), `"creationTimestamp":`, `"creationTimestamp":`+canary+`,"x":`),
		"Worker shop: ":                          replace(fixture.JSON(w.Worker), `"machineType":`, `"volume":`+canary+`,"machineType":`),
		"Deployment machine-controller-manager:": replace(fixture.JSON(w.Controller), `"replicas":1`, `"replicas":`+canary),
	} {
		shoots, err := read([]byte(file + string(other.Dump())))
		if err != nil || len(shoots) != 2 {
			t.Fatalf("%s: got %d shoots: %v", want, len(shoots), err)
		}
		check := func(s *inspect.Snapshot) *validate.Report { return validate.Check(s, validate.Options{Now: w.Now}) }
		if broken := check(shoots[0]); broken.Verdict != validate.Unknown || !strings.Contains(broken.Unknown, want) || fixture.Leaks(fmt.Sprint(shoots[0].Gaps)) {
			t.Errorf("%s: got %s: %s", want, broken.Verdict, broken.Unknown)
		}
		if healthy := check(shoots[1]); healthy.Verdict != validate.Go {
			t.Errorf("%s: the other shoot gets %s: %s", want, healthy.Verdict, healthy.Unknown)
		}
	}
}
