// Command mcm runs both controllers of machine-controller-manager on the landscape's cloud. It listens on
// no port, and exits when its standard input closes, so that it cannot outlive the process that started it.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"slices"
	"time"

	managerapp "github.com/gardener/machine-controller-manager/cmd/machine-controller-manager/app"
	manageroptions "github.com/gardener/machine-controller-manager/cmd/machine-controller-manager/app/options"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	coreclient "github.com/gardener/machine-controller-manager/pkg/util/clientbuilder/core"
	machineclient "github.com/gardener/machine-controller-manager/pkg/util/clientbuilder/machine"
	providerapp "github.com/gardener/machine-controller-manager/pkg/util/provider/app"
	provideroptions "github.com/gardener/machine-controller-manager/pkg/util/provider/app/options"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

func main() {
	controlKubeconfig := flag.String("control-kubeconfig", "", "kubeconfig of the seed")
	targetKubeconfig := flag.String("target-kubeconfig", "", "kubeconfig of the shoot")
	namespace := flag.String("namespace", "", "control plane namespace")
	cloudURL := flag.String("cloud", "", "URL of the cloud")
	ordered := flag.Bool("ordered", true, "start the Machine controller first")
	klog.InitFlags(nil)
	flag.Parse()
	control := loadConfig(*controlKubeconfig)
	target := loadConfig(*targetKubeconfig)

	go func() {
		if *ordered {
			awaitFinalizers(control, *namespace)
		}
		log.Fatal(runManager(control, target, *namespace))
	}()
	go func() { log.Fatal(runProvider(control, target, *namespace, cloud.Driver{URL: *cloudURL})) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func loadConfig(path string) *rest.Config {
	// Without a path client-go would fall back to the user's kubeconfig.
	kubeconfig, err := clientcmd.LoadFromFile(path)
	if err != nil {
		log.Fatal(err)
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		log.Fatal(err)
	}
	// The same limits as in Gardener.
	config.QPS = 150
	config.Burst = 200
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return config
}

// awaitFinalizers lets the Machine controller start first, although in a pod either controller may. If a set
// deletes a restored Machine before it has a finalizer, the orphan collector deletes the VM without a drain.
// The fixed order keeps that from happening in only some runs.
func awaitFinalizers(control *rest.Config, namespace string) {
	machines := machineclient.SimpleClientBuilder{ClientConfig: control}.ClientOrDie("mcm").MachineV1alpha1().Machines(namespace)
	_ = wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := machines.List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(list.Items, func(m machinev1alpha1.Machine) bool { return len(m.Finalizers) == 0 }), nil
	})
}

// runManager runs the controllers of deployments and sets.
func runManager(control, target *rest.Config, namespace string) error {
	options := manageroptions.NewMCMServer()
	options.Namespace = namespace
	// Gardener uses a minute. Tests would have to wait that long for a deployment to freeze or unfreeze.
	options.SafetyOptions.MachineSafetyOvershootingPeriod.Duration = 2 * time.Second
	return managerapp.StartControllers(options, rest.CopyConfig(control), rest.CopyConfig(target),
		machineclient.SimpleClientBuilder{ClientConfig: control},
		coreclient.SimpleControllerClientBuilder{ClientConfig: control},
		coreclient.SimpleControllerClientBuilder{ClientConfig: target},
		&record.FakeRecorder{}, nil)
}

// runProvider runs the controller of Machines, and the orphan collector.
func runProvider(control, target *rest.Config, namespace string, driver cloud.Driver) error {
	options := provideroptions.NewMCServer()
	options.Namespace = namespace
	// The same period as in Gardener.
	options.SafetyOptions.MachineSafetyOrphanVMsPeriod.Duration = 30 * time.Minute
	return providerapp.StartControllers(options, rest.CopyConfig(control), rest.CopyConfig(target),
		machineclient.SimpleClientBuilder{ClientConfig: control},
		coreclient.SimpleControllerClientBuilder{ClientConfig: control},
		coreclient.SimpleControllerClientBuilder{ClientConfig: target},
		driver, &record.FakeRecorder{}, nil)
}
