package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	gardenerextensions "github.com/gardener/gardener/pkg/extensions"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	"github.com/gardener/gardener/pkg/utils/secrets"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func install(t *testing.T, cluster *landscape.Cluster, project string, values landscape.Values) *landscape.Webhook {
	t.Helper()
	w, err := land().Install(t.Context(), landscape.Install{Cluster: cluster, Project: project, Values: values})
	must(t, err)
	return w
}

func start(t *testing.T, w *landscape.Webhook) *landscape.Replica {
	t.Helper()
	replica, err := w.Start(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, replica.Kill()) })
	return replica
}

func servedCertificate(ctx context.Context, replica *landscape.Replica) ([]byte, error) {
	// This only reads the certificate. The API server verifies it.
	connection, err := (&tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}).DialContext(ctx, "tcp", replica.Address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	secured, _ := connection.(*tls.Conn)
	return secured.ConnectionState().PeerCertificates[0].Raw, nil
}

// awaitNewCertificate waits until the replicas all serve the same certificate, other than old.
func awaitNewCertificate(t *testing.T, old []byte, replicas ...*landscape.Replica) (current []byte) {
	t.Helper()
	must(t, landscape.Eventually(t.Context(), func() error {
		current = nil
		for _, replica := range replicas {
			served, err := servedCertificate(t.Context(), replica)
			if err != nil {
				return err
			}
			if bytes.Equal(served, old) || (current != nil && !bytes.Equal(served, current)) {
				return errors.New("not every replica serves the new certificate")
			}
			current = served
		}
		return nil
	}))
	return current
}

// deniedWrite returns a dry run that the webhook of the cluster denies for a migrating shoot, and the rule that it breaks.
func deniedWrite(t *testing.T, cluster *landscape.Cluster, s *landscape.Shoot) (write func() error, rule string) {
	if cluster == land().Garden {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"seedName":"`+fixture.Source+`"}}`))
		return func() error {
			return cluster.Client.SubResource("binding").Patch(t.Context(), s.Shoot.DeepCopy(), patch, client.DryRunAll)
		}, validate.NotMigratable
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"state":{}}}`))
	return func() error {
		return cluster.Client.Status().Patch(t.Context(), s.Worker.DeepCopy(), patch, client.DryRunAll)
	}, validate.DuplicateState
}

// sendDeniedWrites sends writes until stop is called. Each must be denied, which shows that the webhook answered.
func sendDeniedWrites(t *testing.T, cluster *landscape.Cluster, s *landscape.Shoot) (stop func()) {
	t.Helper()
	write, rule := deniedWrite(t, cluster, s)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	var group errgroup.Group
	var sent atomic.Int32
	for range 3 {
		group.Go(func() error {
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				err := write()
				n := sent.Add(1)
				if err == nil {
					return fmt.Errorf("request %d was allowed", n)
				}
				if !strings.Contains(err.Error(), "denied the request: ["+rule+"]") {
					return fmt.Errorf("request %d did not get the webhook's answer: %w", n, err)
				}
			}
			return nil
		})
	}
	t.Cleanup(cancel)
	return func() {
		cancel()
		must(t, group.Wait())
		t.Logf("%d requests, none failed", sent.Load())
		if sent.Load() == 0 {
			t.Fatal("no request was sent")
		}
	}
}

func migratingShoot(t *testing.T, project string) *landscape.Shoot {
	t.Helper()
	s := newShoot(t, project)
	do(t, s.Bind, s.BeginMigrate)
	worker, err := s.CurrentWorker(t.Context())
	must(t, err)
	must(t, gardenerextensions.MigrateExtensionObject(t.Context(), s.Seed().Client, worker))
	return s
}

func TestRestartsAndRotationsFailNoRequest(t *testing.T) {
	t.Parallel()
	for role, cluster := range map[string]*landscape.Cluster{"seed": land().Seeds[fixture.Source], "garden": land().Garden} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			restartAndRotate(t, cluster, "roll"+role)
		})
	}
}

func restartAndRotate(t *testing.T, cluster *landscape.Cluster, project string) {
	t.Helper()
	must(t, land().AddProject(t.Context(), project))
	w := install(t, cluster, project, landscape.Values{"failurePolicy": "Fail"})
	replicas := []*landscape.Replica{start(t, w), start(t, w)}
	do(t, w.Active)
	stop := sendDeniedWrites(t, cluster, migratingShoot(t, project))

	restartInTurn := func() {
		for i, replica := range replicas {
			must(t, replica.Terminate())
			replicas[i] = start(t, w)
		}
	}
	certificate := awaitNewCertificate(t, nil, replicas...)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name + "-tls"}}
	// First the serving certificate, then the CA too. The restarts force handshakes with each.
	for _, patch := range []string{`{"data":{"tls.crt":null}}`, `{"data":null}`} {
		must(t, cluster.Client.Patch(t.Context(), secret, client.RawPatch(types.MergePatchType, []byte(patch))))
		if patch == `{"data":null}` {
			restartInTurn()
		}
		certificate = awaitNewCertificate(t, certificate, replicas...)
		restartInTurn()
	}
	stop()
}

// Gardener's token requestor replaces the token inside the kubeconfig.
func TestGardenRoleSurvivesTokenRotation(t *testing.T) {
	t.Parallel()
	const project = "token"
	ctx := t.Context()
	must(t, land().AddProject(ctx, project))
	w := install(t, land().Garden, project, nil)
	start(t, w)
	do(t, w.Active)
	s := newShoot(t, project)
	do(t, writeState(s, fixture.Foreign), s.Backup)
	// This denial needs a read of the garden.
	bind := func() error {
		return land().Garden.Client.SubResource("binding").Patch(ctx, s.Shoot.DeepCopy(),
			client.RawPatch(types.MergePatchType, []byte(`{"spec":{"seedName":"`+fixture.Destination+`"}}`)), client.DryRunAll)
	}
	await := func(wantDenied bool) {
		must(t, landscape.Eventually(ctx, func() error {
			if err := bind(); strings.Contains(fmt.Sprint(err), "[duplicate-state]") != wantDenied {
				return fmt.Errorf("want a denial: %t, got %w", wantDenied, err)
			}
			return nil
		}))
	}
	await(true)

	// A new ServiceAccount of the same name makes the old token invalid.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	must(t, errors.Join(land().Garden.Client.Delete(ctx, account), land().Garden.Client.Create(ctx, account)))
	await(false)
	config, err := land().Garden.AsServiceAccount(ctx, w.Namespace, w.Name)
	must(t, err)
	renewed, err := land().WriteKubeconfig("guarded", map[string]*rest.Config{"guarded": config})
	must(t, err)
	must(t, os.Rename(renewed, w.Kubeconfig()))
	await(true)
}

func newCA(t *testing.T) *secrets.Certificate {
	t.Helper()
	ca, err := (&secrets.CertificateSecretConfig{Name: "ca", CommonName: "ca", CertType: secrets.CACert}).GenerateCertificate()
	must(t, err)
	return ca
}

// mountCertificate mounts a folder as the Secret, and returns a function that writes a new certificate there, as cert-manager does.
func mountCertificate(t *testing.T, w *landscape.Webhook) (issue func(ca *secrets.Certificate)) {
	t.Helper()
	dir := t.TempDir()
	w.Mount("/var/run/machinestate/tls", dir)
	return func(ca *secrets.Certificate) {
		leaf, err := (&secrets.CertificateSecretConfig{
			Name: "leaf", CommonName: "leaf", DNSNames: []string{w.Name + "." + w.Namespace + ".svc", "localhost"}, CertType: secrets.ServerCert, SigningCA: ca,
		}).GenerateCertificate()
		must(t, err)
		for file, content := range map[string][]byte{"tls.key": leaf.PrivateKeyPEM, "tls.crt": leaf.CertificatePEM, "ca.crt": ca.CertificatePEM} {
			must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
		}
	}
}

func TestGivenCertificateIsServedAndReloaded(t *testing.T) {
	t.Parallel()
	const project = "given"
	must(t, land().AddProject(t.Context(), project))
	ca := newCA(t)
	w := install(t, land().Seeds[fixture.Source], project, landscape.Values{
		"certificates": landscape.Values{"source": "secret", "secretName": "mine", "caBundle": string(ca.CertificatePEM)},
	})
	issue := mountCertificate(t, w)
	issue(ca)
	replica := start(t, w)
	do(t, w.Active)
	first := awaitNewCertificate(t, nil, replica)
	issue(ca)
	second := awaitNewCertificate(t, first, replica)

	issue(newCA(t))
	must(t, landscape.Eventually(t.Context(), func() error {
		if !strings.Contains(replica.Log.String(), "the API server would reject the certificate") {
			return errors.New("the replica has not noticed the certificate of another CA")
		}
		return nil
	}))
	if !bytes.Equal(awaitNewCertificate(t, nil, replica), second) {
		t.Fatal("the replica serves a certificate that the API server does not trust")
	}
}

// The garden role's Secret is in the runtime cluster, where cert-manager's injector could not reach the configuration.
func TestCAOfCertManagerIsPublishedAndRotated(t *testing.T) {
	t.Parallel()
	const project = "issued"
	must(t, land().AddProject(t.Context(), project))
	w := install(t, land().Garden, project, landscape.Values{"failurePolicy": "Fail", "certificates": landscape.Values{"source": "cert-manager"}})
	issue := mountCertificate(t, w)
	issue(newCA(t))
	old := start(t, w)
	do(t, w.Active)
	stop := sendDeniedWrites(t, land().Garden, migratingShoot(t, project))
	first := awaitNewCertificate(t, nil, old)
	issue(newCA(t))
	awaitNewCertificate(t, first, old, start(t, w))
	must(t, old.Terminate())
	stop()
}

func TestWebhookMayChangeOnlyItsCABundle(t *testing.T) {
	t.Parallel()
	seed := land().Seeds[fixture.Source]
	w := install(t, seed, "patcher", nil)
	config, err := seed.AsServiceAccount(t.Context(), w.Namespace, w.Name)
	must(t, err)
	webhook, err := client.New(config, client.Options{Scheme: landscape.Scheme})
	must(t, err)
	patch := func(c client.Client, operation string) error {
		return c.Patch(t.Context(), w.Configuration.DeepCopy(), client.RawPatch(types.JSONPatchType, []byte("["+operation+"]")), client.DryRunAll)
	}
	for _, operation := range []string{
		`{"op":"add","path":"/webhooks/0/rules/0/resources/-","value":"secrets"}`,
		`{"op":"add","path":"/webhooks/0/clientConfig/service/name","value":"other"}`,
		`{"op":"add","path":"/webhooks/0/clientConfig","value":{"url":"https://localhost"}}`,
		`{"op":"add","path":"/webhooks/0/failurePolicy","value":"Fail"}`,
		`{"op":"add","path":"/webhooks/0/name","value":"other.machinestate.gardener.cloud"}`,
		`{"op":"remove","path":"/webhooks/0/matchConditions"}`,
		`{"op":"remove","path":"/webhooks/0/namespaceSelector"}`,
		`{"op":"remove","path":"/webhooks/0"}`,
		`{"op":"remove","path":"/metadata/labels"}`,
	} {
		must(t, patch(seed.Client, operation))
		must(t, landscape.Eventually(t.Context(), func() error {
			if err := patch(webhook, operation); !strings.Contains(fmt.Sprint(err), "may change only the caBundle") {
				return fmt.Errorf("the policy has not denied %s: %w", operation, err)
			}
			return nil
		}))
	}
	must(t, patch(webhook, `{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"YQ=="}`))
}

// Even with failurePolicy Fail, a webhook that is down blocks only migrations.
func TestWebhookThatIsDown(t *testing.T) {
	t.Parallel()
	const project = "down"
	const unreachable = "failed calling webhook"
	must(t, land().AddProject(t.Context(), project))
	for _, cluster := range []*landscape.Cluster{land().Garden, land().Seeds[fixture.Source]} {
		w := install(t, cluster, project, landscape.Values{"failurePolicy": "Fail"})
		replica := start(t, w)
		do(t, w.Active)
		must(t, replica.Kill())
	}
	ctx := t.Context()
	s := newShoot(t, project)
	annotate := func(operation string) step {
		return func(ctx context.Context) error {
			worker, err := s.CurrentWorker(ctx)
			if err != nil {
				return err
			}
			return gardenerextensions.AnnotateObjectWithOperation(ctx, s.Seed().Client, worker, operation)
		}
	}
	progress := func(ctx context.Context) error {
		return s.PatchWorkerStatus(ctx, func(status *extensionsv1alpha1.WorkerStatus) { status.LastOperation.Progress-- })
	}

	do(t, annotate("reconcile"), progress, s.Backup, deleteSeven(s), s.Backup)
	do(t, writeState(s, fixture.Foreign), annotate("reconcile"), progress, s.Backup, fails(annotate("migrate"), unreachable))
	do(t, annotate("wait-for-state"), progress, writeState(s, nil), fails(writeState(s, fixture.Foreign), unreachable), annotate("migrate"))
	do(t, fails(s.Bind, unreachable))

	must(t, s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) {
		state.Finalizers = []string{"core.gardener.cloud/shootstate"}
	}))
	do(t, setWorkerEntry(s, nil), fails(setSaved(s, s.State().Compressed()), unreachable), fails(setWorkerEntry(s, fixture.Foreign), unreachable))
	must(t, s.EditShootState(ctx, func(state *gardencorev1beta1.ShootState) { state.Finalizers = nil }))
	must(t, shootstate.Delete(ctx, land().Garden.Client, s.Shoot))
	must(t, s.ShallowDelete(ctx, s.Worker))

	unscheduled := newWorld(project)
	unscheduled.Shoot.Spec.SeedName = nil
	unscheduled.Shoot.Status.SeedName = nil
	fresh := create(t, unscheduled)
	must(t, fresh.BindTo(ctx, fixture.Source))
	// As if it had been bound away from there while the webhook was up.
	must(t, fresh.UpdateStatus(ctx, func(status *gardencorev1beta1.ShootStatus) { status.SeedName = new(fixture.Destination) }))
	must(t, fresh.BindTo(ctx, fixture.Destination))
}

func TestMigrationContinuesWhileTheWebhookIsDown(t *testing.T) {
	t.Parallel()
	const project = "ignored"
	must(t, land().AddProject(t.Context(), project))
	replicas, err := land().Guard(t.Context(), project)
	must(t, err)
	for _, replica := range replicas {
		must(t, replica.Kill())
	}
	s := newShoot(t, project)
	do(t, s.Backup, s.MigrateAndRestore)
	expectMachines(t, s, 12)
}
