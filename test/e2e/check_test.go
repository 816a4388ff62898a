package e2e

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	operationsv1alpha1 "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	"golang.org/x/crypto/ssh"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestDestination(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	for name, c := range map[string]struct {
		change func(*gardencorev1beta1.Seed)
		rule   string
		text   string
		// accepted says that Gardener accepts the binding despite the problem.
		accepted bool
	}{
		"tainted":   {func(s *gardencorev1beta1.Seed) { s.Spec.Taints = []gardencorev1beta1.SeedTaint{{Key: "reserved"}} }, validate.DestinationRefused, "taints", false},
		"no-backup": {func(s *gardencorev1beta1.Seed) { s.Spec.Backup = nil }, validate.DestinationRefused, "backup", false},
		"older":     {func(s *gardencorev1beta1.Seed) { s.Status.Gardener.Version = "v1.154.0" }, validate.DestinationNotReady, "runs Gardener v1.154.0", true},
		"unready":   {func(s *gardencorev1beta1.Seed) { s.Status.Conditions[0].Status = gardencorev1beta1.ConditionUnknown }, validate.DestinationNotReady, "GardenletReady is Unknown", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seed := fixture.NewSeed(name)
			c.change(seed)
			must(t, land().AddSeed(t.Context(), seed))
			// Admission reads the Seed from an informer cache, which may be behind.
			must(t, landscape.Eventually(t.Context(), func() error {
				bound := s.Shoot.DeepCopy()
				bound.Spec.SeedName = &name
				err := land().Garden.Client.SubResource("binding").Update(t.Context(), bound, client.DryRunAll)
				switch {
				case c.accepted:
					return err
				case err == nil:
					return errors.New("the dry run was accepted")
				case !strings.Contains(err.Error(), c.text):
					return fmt.Errorf("the dry run was refused for another reason: %w", err)
				}
				return nil
			}))
			item := check(t, s, 1, "--to", name)
			if got := errorRules(item); !slices.Equal(got, []string{c.rule}) {
				t.Fatalf("errors of %v, want %s", got, c.rule)
			}
			contains(t, item.Findings[0].Message, c.text)
		})
	}
	contains(t, on(t, s, 1, "check", "--to", "nowhere").stdout, "Seed nowhere does not exist")
	contains(t, on(t, s, 1, "check", "--to", fixture.Source).stdout, "it is already on seed-a")
}

// Gardener applies the selector only in the scheduler, so it accepts this binding.
func TestSeedOutsideTheSelectorIsNoDestination(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	public := fixture.NewSeed("public")
	public.Labels, public.Spec.Provider.Type, public.Spec.Backup.Provider = nil, "other", "other"
	must(t, land().AddSeed(t.Context(), public))
	must(t, landscape.Eventually(t.Context(), func() error { return s.BindTo(t.Context(), public.Name) }))
	contains(t, on(t, newShoot(t, landscape.OpenProject), 1, "check", "--to", public.Name).stdout, "does not match the Shoot's seedSelector", "CloudProfile allows only cloud")
}

func TestBastionBlocksAMigration(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	key, _, err := ed25519.GenerateKey(nil)
	must(t, err)
	public, err := ssh.NewPublicKey(key)
	must(t, err)
	must(t, land().Garden.Client.Create(t.Context(), &operationsv1alpha1.Bastion{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Shoot.Namespace, Name: "jump"},
		Spec: operationsv1alpha1.BastionSpec{
			ShootRef: corev1.LocalObjectReference{Name: s.Shoot.Name}, SSHPublicKey: string(ssh.MarshalAuthorizedKey(public)),
			Ingress: []operationsv1alpha1.BastionIngressPolicy{{IPBlock: networkingv1.IPBlock{CIDR: "192.0.2.0/24"}}},
		},
	}))
	contains(t, on(t, s, 1, "check", "--to", fixture.Destination).stdout, "error not-migratable", "Bastion/jump")
}

func TestWorkerlessAndHibernatedShootsHaveNoFindings(t *testing.T) {
	t.Parallel()
	workerless := newWorld(landscape.OpenProject).DropObjects()
	spec := &workerless.Shoot.Spec
	workerless.Worker = nil
	spec.Provider.Workers = nil
	spec.CredentialsBindingName = nil
	spec.Networking = &gardencorev1beta1.Networking{Services: spec.Networking.Services}
	for _, w := range []*fixture.World{workerless, newWorld(landscape.OpenProject).Hibernate()} {
		s := create(t, w)
		do(t, s.Backup)
		check(t, s, 0, "--to", fixture.Destination, "--fail-on", "warning")
		on(t, s, 0, "get")
		on(t, s, 0, "diff")
		on(t, s, 0, "repair")
		plugin(t, 0, "verify", "--against", export(t, s))
	}
}

// storedSize asks etcd, through its JSON gateway, how large an object is there.
func storedSize(t *testing.T, cluster *landscape.Cluster, key string) int {
	t.Helper()
	query := bytes.NewReader(fixture.JSON(map[string][]byte{"key": []byte(key)}))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, cluster.Env.ControlPlane.Etcd.URL.JoinPath("v3/kv/range").String(), query)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	var answer struct{ KVs []struct{ Value []byte } }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.KVs) != 1 {
		t.Fatalf("etcd has no %s: %v", key, err)
	}
	return len(answer.KVs[0].Value)
}

func addSecret(t *testing.T, s *landscape.Shoot, name string, size int, labels map[string]string) {
	t.Helper()
	must(t, s.Seed().Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(), Name: name, Labels: labels}, Data: map[string][]byte{"key": bytes.Repeat([]byte("k"), size)},
	}))
}

var persisted = map[string]string{"persist": "true"}

func TestSizeForecastIsWithinFivePercent(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T, *landscape.Shoot){
		"no ShootState": func(*testing.T, *landscape.Shoot) {},
		"a backup":      func(t *testing.T, s *landscape.Shoot) { do(t, s.Backup) },
		"secrets and an extension": func(t *testing.T, s *landscape.Shoot) {
			addSecret(t, s, "gone", 9000, persisted)
			do(t, s.Backup)
			must(t, s.ShallowDelete(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(), Name: "gone"}}))
			addSecret(t, s, "new", 12000, persisted)
			addSecret(t, s, "referenced", 7000, nil)
			extension := &extensionsv1alpha1.Extension{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(), Name: "dns"}}
			must(t, s.Seed().Client.Create(t.Context(), extension))
			extension.Status.State = &k8sruntime.RawExtension{Raw: fixture.JSON(map[string]string{"records": strings.Repeat("r", 8000)})}
			extension.Status.Resources = []gardencorev1beta1.NamedResourceReference{{Name: "r", ResourceRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "v1", Kind: "Secret", Name: "referenced"}}}
			must(t, s.Seed().Client.Status().Update(t.Context(), extension))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShoot(t, landscape.OpenProject)
			prepare(t, s)
			forecast := check(t, s, 0).Size
			do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker)
			stored := storedSize(t, land().Garden, "/registry-gardener/core.gardener.cloud/shootstates/"+s.Key().String())
			worker := storedSize(t, s.Seed(), "/registry/extensions.gardener.cloud/workers/"+s.Namespace()+"/"+s.Shoot.Name)
			t.Logf("ShootState: forecast %d, stored %d. Worker: forecast %d, stored %d.", forecast.ShootState, stored, forecast.Worker, worker)
			if math.Abs(float64(forecast.ShootState-stored)) > 0.05*float64(stored) || forecast.LowerBound != "" {
				t.Fatalf("forecast %+v, but etcd holds %d bytes", forecast, stored)
			}
			// The forecast starts from the source's Worker, whose status the new one does not have yet.
			if forecast.Worker < worker*95/100 || forecast.Worker > worker+1024 {
				t.Fatalf("forecast %d for the Worker, but etcd holds %d bytes", forecast.Worker, worker)
			}
		})
	}
}

func TestOversizedStateStallsMigrate(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	addSecret(t, s, "one", 1000<<10, persisted)
	contains(t, on(t, s, 0, "check").stdout, "warning state-size")
	do(t, s.Backup)
	addSecret(t, s, "two", 200<<10, persisted)
	expectErrors(t, s, validate.StateSize)
	do(t, fails(s.MigrateAndSave, "too large"), fails(s.SaveState, "too large"))
}
