package running

import (
	"testing"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

func TestHealthyMigrationTouchesNoVM(t *testing.T) {
	t.Parallel()
	for name, project := range map[string]string{"webhooks off": landscape.OpenProject, "webhooks on": landscape.GuardedProject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, twoZones(project))
			do(t, s.Backup)
			logged := recordCloud(s)

			do(t, s.Migrate)

			expectCount(t, logged(), 0)
			expectCount(t, s.Cloud.Log(), 4)
			if s.MCMRunning(s.Source) || !s.MCMRunning(s.Destination) {
				t.Fatal("machine-controller-manager should run only in the destination")
			}
		})
	}
}
