package validate

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// These findings of known-defect do not depend on a version: no API shows that of a provider extension.

func (r *run) reportServerGroups() {
	if r.Shoot.Spec.Provider.Type != "openstack" {
		return
	}
	for _, pool := range r.Shoot.Spec.Provider.Workers {
		var config struct {
			ServerGroup *struct{} `json:"serverGroup"`
		}
		if pool.ProviderConfig == nil || json.Unmarshal(pool.ProviderConfig.Raw, &config) != nil || config.ServerGroup == nil {
			continue
		}
		r.report(hit{
			severity: Warning, objects: []string{"Shoot/" + r.Name}, detail: "pool " + pool.Name,
			problem: "Server groups are recorded in the Worker's providerStatus, which is not migrated (gardener/gardener#13924)",
			effect: "Before v1.53.0, provider-openstack does not look them up again, " +
				"so the destination does not know the server groups of the pools.",
			remedy: "Make sure that the destination runs provider-openstack v1.53.0 or later.",
		})
	}
}

// reportScaleSets finds Azure pools without zones whose name is a part of another pool's scale set's.
func (r *run) reportScaleSets() {
	if r.Shoot.Spec.Provider.Type != inspect.ProviderAzure {
		return
	}
	pools := r.Shoot.Spec.Provider.Workers
	for _, pool := range pools {
		for _, other := range pools {
			// The name of a scale set ends with random characters.
			if pool.Name == other.Name || len(pool.Zones)+len(other.Zones) > 0 || !strings.Contains("vmo-"+other.Name+"-", pool.Name) {
				continue
			}
			r.report(hit{
				severity: Warning, objects: []string{"Shoot/" + r.Name},
				detail:  fmt.Sprintf("%s also matches that of pool %s", pool.Name, other.Name),
				problem: "The destination looks for a pool's scale set by a part of its name",
				effect:  "provider-azure, as of July 2026, fails on two matches, so the restore would never finish. No VM is lost.",
				remedy: "Make sure that the destination's provider-azure matches whole names, " +
					"or replace one of the pools before the migration.",
			})
		}
	}
}
