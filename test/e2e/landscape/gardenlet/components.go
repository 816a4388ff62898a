package gardenlet

import (
	"time"

	"github.com/Masterminds/semver/v3"
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/component/extensions/operatingsystemconfig"
	"github.com/gardener/gardener/pkg/component/extensions/worker"
	"github.com/gardener/gardener/pkg/component/nodemanagement/machinecontrollermanager"
	fakesecretsmanager "github.com/gardener/gardener/pkg/utils/secrets/manager/fake"
	"github.com/go-logr/logr"
)

const (
	// severeThreshold is how long gardenlet waits on a Worker that reports an error. Gardener uses 30 seconds.
	severeThreshold = 3 * time.Second
	userDataSecret  = "user-data"
)

func (a *attempt) initComponents() error {
	shoot := a.shoot
	version, err := semver.NewVersion(shoot.Spec.Kubernetes.Version)
	if err != nil {
		return err
	}
	secrets := fakesecretsmanager.New(a.seed.Client, a.namespace)
	a.mcm = machinecontrollermanager.New(AsAuthor(a.seed.Client), a.namespace, secrets, machinecontrollermanager.Values{Image: "machine-controller-manager"})
	a.worker = worker.New(logr.Discard(), a.seed.Client, &worker.Values{
		Namespace: a.namespace, Name: shoot.Name, Type: shoot.Spec.Provider.Type, Region: shoot.Spec.Region,
		Workers: shoot.Spec.Provider.Workers, KubernetesVersion: version, KubeletConfig: shoot.Spec.Kubernetes.Kubelet,
		MachineTypes: a.profile.Spec.MachineTypes, NodeLocalDNSEnabled: v1beta1helper.IsNodeLocalDNSEnabled(shoot.Spec.SystemComponents),

		WorkerPoolNameToOperatingSystemConfigsMap: operatingSystemConfigs(shoot, version),
	}, pollInterval, severeThreshold, worker.DefaultTimeout)
	return nil
}

// operatingSystemConfigs returns each pool's secret name, which determines the pool's hash and so its class.
func operatingSystemConfigs(shoot *gardencorev1beta1.Shoot, version *semver.Version) map[string]*operatingsystemconfig.OperatingSystemConfigs {
	configs := map[string]*operatingsystemconfig.OperatingSystemConfigs{}
	for _, pool := range shoot.Spec.Provider.Workers {
		kubelet := v1beta1helper.CalculateEffectiveKubeletConfiguration(shoot.Spec.Kubernetes.Kubelet, pool.Kubernetes)
		key := operatingsystemconfig.Key(version, nil, &pool, v1beta1helper.IsNodeLocalDNSEnabled(shoot.Spec.SystemComponents), kubelet, shoot.Spec.Kubernetes.KubeProxy)
		configs[pool.Name] = &operatingsystemconfig.OperatingSystemConfigs{
			Init: operatingsystemconfig.Data{GardenerNodeAgentSecretName: key, SecretName: new(userDataSecret)},
		}
	}
	return configs
}
