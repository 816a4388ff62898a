package verify_test

import (
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestAgainstASafetyCopy(t *testing.T) {
	withoutPool := fixture.New().State()
	for _, name := range withoutPool.Names()[:2] {
		delete(withoutPool.MachineDeployments, name)
	}
	reconciled := func(w *fixture.World) *fixture.World {
		return w.SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded)
	}
	for name, c := range map[string]struct {
		saved *fixture.State
		now   *fixture.World
		want  verify.Result
		says  string
	}{
		"a healthy migration":     {fixture.New().State(), arrived(), verify.OK, ""},
		"a save without one pool": {withoutPool, arrived(), verify.Unknown, "pool batch has deployments for 0 of 2 zones"},
		"reconciled since":        {fixture.New().State(), reconciled(arrived()), verify.OK, "for another reason"},
		"hibernated since":        {fixture.New().State(), reconciled(arrived().Hibernate()), verify.Unknown, "hibernated since"},
	} {
		saving := fixture.New().Migrate().SetSaved(c.saved.Compressed()).Snapshot()
		export, err := inspect.NewExport(saving, saving.Copy(inspect.SourceShootState), fixture.Now)
		if err != nil {
			t.Fatal(err)
		}
		c.now.ShootState = nil
		r := verify.Compare(verify.Input{Export: export, Before: export.Copy(), IsSafetyCopy: true, Shoot: c.now.Snapshot(), Now: c.now.Now})
		if r.Result != c.want || r.Against != inspect.SourceSafetyCopy || !strings.Contains(r.Unknown+strings.Join(r.Notes, ""), c.says) {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}
