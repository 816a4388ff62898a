package verify_test

import (
	"testing"
	"time"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// A deployment grows after the export, and the migration saves one machine fewer than its replicas.
func TestMachineAddedAfterTheExportAndNotSaved(t *testing.T) {
	for name, c := range map[string]struct {
		polled, hadVM bool
		want          verify.Result
	}{
		"the source was not polled": {want: verify.Unknown},
		"seen with a VM":            {polled: true, hadVM: true, want: verify.Unknown},
		"seen without a VM":         {polled: true, want: verify.OK},
	} {
		t.Run(name, func(t *testing.T) {
			before := fixture.New().Snapshot()
			export, err := inspect.NewExport(before, before.Copy(inspect.SourceLive), fixture.Now.Add(-time.Hour))
			if err != nil {
				t.Fatal(err)
			}
			in := verify.Input{Export: export, Before: export.Copy()}

			w := arrived().SetReplicas(0, 4).Save()
			w.Shoot.Status.LastOperation.LastUpdateTime.Time = w.Now.Add(time.Minute)
			if c.polled {
				source := fixture.New().SetReplicas(0, 4)
				if m := source.AddMachine(source.Sets[0]); !c.hadVM {
					m.Spec.ProviderID, m.Labels["node"] = "", ""
				}
				in.Seen.Add(source.Pend().Snapshot())
			}
			w.AddMachine(w.Sets[0])
			in.Shoot = w.Snapshot()
			in.Now = w.Now

			if report := verify.Compare(in); report.Result != c.want {
				t.Fatalf("want %s, got %+v", c.want, report)
			}
		})
	}
}
