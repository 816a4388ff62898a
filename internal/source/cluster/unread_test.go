package cluster_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func answer(server *fakeapi.Server, resource string, err *apierrors.StatusError) {
	server.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == resource {
			return err
		}
		return nil
	})
}

func hasFailed(s *inspect.Snapshot, input inspect.Input) bool {
	return s.Gap(input) != nil && s.Gap(input).Failed
}

func TestAnUndecodableObjectIsAGapOfItsShootOnly(t *testing.T) {
	w := fixture.New().Save()
	shootState := strings.Replace(string(fixture.JSON(w.ShootState)), `"gardener":[`, `"gardener":"`+fixture.Canary+`","x":[`, 1)
	worker := strings.Replace(string(fixture.JSON(w.Worker)), `"machineType":`, `"volume":"`+fixture.Canary+`","machineType":`, 1)
	controller := strings.Replace(string(fixture.JSON(w.Controller)), `"replicas":1`, `"replicas":"`+fixture.Canary+`"`, 1)
	for input, object := range map[inspect.Input][]byte{
		inspect.InputShoot: fixture.Undecodable(w.Shoot), inspect.InputShootState: []byte(shootState),
		inspect.InputWorker: []byte(worker), inspect.InputObjects: fixture.Undecodable(w.Machines[0]), inspect.InputController: []byte(controller),
	} {
		l := fakeapi.New(t, w, fixture.NewShoot("dev", "web", fixture.Small, fixture.Now).Save())
		if input == inspect.InputShoot || input == inspect.InputShootState {
			l.Garden.Put(object)
		} else {
			l.Source.Put(object)
		}
		shoots := read(t, l, kube.AccessOptions{}, allInputs...)
		if len(shoots) != 2 || !hasFailed(shoots[0], input) || gaps(shoots[1]) != "" || len(shoots[1].Objects.Machines) != 12 || fixture.Leaks(fmt.Sprint(shoots[0].Gaps)) {
			t.Fatalf("%s: got %d shoots, and the gaps %v", input, len(shoots), shoots[0].Gaps)
		}
		if input == inspect.InputObjects && shoots[0].Objects != nil {
			t.Error("the other Machines pass for all")
		}
		d := cluster.Loader{Access: l.Connect(t, kube.AccessOptions{})}.Destinations(t.Context(), shoots[1:], fixture.Source)[0]
		if len(d.Failures) > 0 || d.Hosted != 2 {
			t.Errorf("%s: the seed hosts %d, with the failures %v", input, d.Hosted, d.Failures)
		}
	}
}

func TestAnUndecodableClusterIsAGapOfItsShootOnly(t *testing.T) {
	w := fixture.New()
	l := fakeapi.New(t, w, fixture.NewShoot("dev", "web", fixture.Small, fixture.Now))
	l.Kubeconfig.CurrentContext = fixture.Source
	cluster := w.Cluster()
	cluster.Spec.Shoot.Raw = fixture.Undecodable(w.Shoot)
	l.Source.Put(fixture.JSON(cluster))
	shoots := read(t, l, kube.AccessOptions{}, allInputs...)
	if len(shoots) != 2 || shoots[0].Name != "shop" || !hasFailed(shoots[0], inspect.InputShoot) || strings.Contains(gaps(shoots[1]), "!") {
		t.Errorf("got %+v", shoots)
	}
}

func TestA404OfAGatewayIsAFailedRead(t *testing.T) {
	for resource, input := range map[string]inspect.Input{
		"shootstates": inspect.InputShootState, "workers": inspect.InputWorker,
		"machines": inspect.InputObjects, "deployments": inspect.InputController, "clusters": inspect.InputSeed,
	} {
		l := fakeapi.New(t, fixture.New().Save())
		answer(l.Garden, resource, fakeapi.GatewayNotFound)
		answer(l.Source, resource, fakeapi.GatewayNotFound)
		s := read(t, l, kube.AccessOptions{}, allInputs...)[0]
		if !hasFailed(s, input) || !strings.Contains(s.Gap(input).Reason, "404") {
			t.Errorf("%s: got the gaps %v", resource, s.Gaps)
		}
	}
}

func TestAShootBehindA404OfAGatewayIsNotCalledMissing(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	loader := cluster.Loader{Access: l.Connect(t, kube.AccessOptions{})}
	answer(l.Garden, "shoots", fakeapi.GatewayNotFound)
	key := source.Key{Namespace: "garden-dev", Name: "shop"}
	for _, query := range []source.Query{{Namespace: key.Namespace, Name: key.Name}, {Keys: map[source.Key]string{key: ""}}} {
		if _, err := loader.Snapshots(t.Context(), query); !strings.Contains(fmt.Sprint(err), "404") || kube.IsPermanent(err) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFailedSecondReadOfTheShootIsAGap(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Pend())
	var reads atomic.Int32
	l.Garden.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "shoots" && reads.Add(1) > 1 {
			return apierrors.NewUnauthorized("expired")
		}
		return nil
	})
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; gaps(s) != "shoot!" {
		t.Errorf("got the gaps %v", s.Gaps)
	}
}

func TestAnUnreadDestinationSeedIsAGap(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Pend())
	l.Garden.Put(fixture.Undecodable(fixture.NewSeed(fixture.Destination)))
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; gaps(s) != "bound-seed" || s.Seed == nil {
		t.Errorf("got the gaps %v", s.Gaps)
	}
}

// Without its Cluster, nothing shows whether this is the other seed or the shoot's own.
func TestAControllerInAnUnverifiedSeedIsNeitherReportedNorIgnored(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Migrate().Save())
	l.Destination.Put(fixture.JSON(fixture.New().Controller))
	l.Destination.Forbid("configmaps", "clusters")
	if s := read(t, l, kube.AccessOptions{}, allInputs...)[0]; gaps(s) != "other-seeds!" || len(s.ControllersElsewhere) > 0 {
		t.Errorf("got the gaps %v, and controllers in %v", s.Gaps, s.ControllersElsewhere)
	}
}

func TestASaveDuringTheReadCountsAsSaved(t *testing.T) {
	l := fakeapi.New(t, fixture.New().Migrate())
	var once sync.Once
	l.Source.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "workers" && strings.Count(strings.Join(resources(l.Source), " "), "workers") > 1 {
			once.Do(func() { l.Set(fixture.New().Migrate().Save()) })
		}
		return nil
	})
	if s := read(t, l, kube.AccessOptions{}, inspect.InputWorker, inspect.InputObjects, inspect.InputShootState)[0]; !s.Saved() {
		t.Errorf("the Worker's last operation is %+v", s.Worker.LastOperation)
	}
}

func TestTheCloudProfileNamesTheProvidersOfADestination(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	loader := cluster.Loader{Access: l.Connect(t, kube.AccessOptions{})}
	shoots := read(t, l, kube.AccessOptions{})
	if d := loader.Destinations(t.Context(), shoots, fixture.Destination)[0]; d.Providers != nil {
		t.Errorf("without a profile, got %v", d.Providers)
	}
	l.Garden.Put([]byte(`{"apiVersion":"core.gardener.cloud/v1beta1","kind":"CloudProfile","metadata":{"name":"cloud"},"spec":{"seedSelector":{"providerTypes":["a","b"]}}}`))
	if d := loader.Destinations(t.Context(), shoots, fixture.Destination)[0]; fmt.Sprint(d.Providers) != "[a b]" {
		t.Errorf("got %v", d.Providers)
	}
}
