package webhook

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	certutil "k8s.io/client-go/util/cert"

	"github.com/machinestate/machinestate/internal/kube"
)

// The roles.
const (
	roleSeed   = "seed"
	roleGarden = "garden"
)

// Mode says what the webhook does with a denial.
type Mode string

// The modes. All three evaluate, log and count alike.
const (
	// Enforce rejects the request.
	Enforce Mode = "enforce"
	// Warn allows the request, with a warning to the client.
	Warn Mode = "warn"
	// Audit allows the request, and only logs the denial.
	Audit Mode = "audit"
)

type options struct {
	role, mode                   string
	strict, version              bool
	kubeconfig, gardenKubeconfig string

	safetyCopies                      bool
	safetyCopyRetention, scanInterval time.Duration

	address, metricsAddress, healthAddress string
	deadline, drainDelay                   time.Duration

	certDir, certSecret, certHost string
	webhookConfiguration          string
	certCheckInterval             time.Duration
	publishCA                     bool
	caBundle                      []byte
}

// Flags returns the webhook's flags, for the generated reference.
func Flags() *pflag.FlagSet { return (&options{}).flags() }

func (o *options) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("webhook", pflag.ContinueOnError)
	f.StringVar(&o.role, "role", roleSeed, "Which cluster to guard: seed or garden")
	f.StringVar(&o.mode, "mode", string(Enforce), "What to do with a denial: enforce, warn or audit")
	f.BoolVar(&o.strict, "strict", false, "Deny a duplicate with gardenlet 1.92 to 1.133 too")
	f.StringVar(&o.kubeconfig, "kubeconfig", "", "Kubeconfig of the guarded cluster; by default the pod's ServiceAccount")
	f.StringVar(&o.gardenKubeconfig, "garden-kubeconfig", "",
		"Kubeconfig of the garden, so that the seed role can compare a hand-over with the ShootState")
	f.BoolVar(&o.safetyCopies, "safety-copies", false,
		"Garden role: keep each migration's saved state in the namespace machinestate-copies")
	f.DurationVar(&o.safetyCopyRetention, "safety-copy-retention", 7*24*time.Hour,
		"With --safety-copies: how long a copy stays after the restore has succeeded")
	f.DurationVar(&o.scanInterval, "scan-interval", 0,
		"Seed role: check every shoot this often, and expose the findings as metrics; 0 for never")
	f.StringVar(&o.address, "bind-address", ":9443", "Address of the webhook")
	f.StringVar(&o.metricsAddress, "metrics-bind-address", ":8080", "Address of /metrics, or 0 for none")
	f.StringVar(&o.healthAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz, or 0 for none")
	f.DurationVar(&o.deadline, "deadline", 7500*time.Millisecond,
		"Allow a request whose API reads take longer than this; keep it below the admission timeout")
	f.DurationVar(&o.drainDelay, "drain-delay", 5*time.Second,
		"How long to keep serving after SIGTERM, until the Service has dropped the pod")
	f.StringVar(&o.certDir, "cert-dir", "", "Folder with tls.crt and tls.key, which are reloaded when they change")
	f.StringVar(&o.certSecret, "cert-secret", "",
		"Issue and rotate the certificate in this Secret of the guarded cluster, as NAMESPACE/NAME")
	f.BoolVar(&o.publishCA, "publish-ca", false,
		"With --cert-dir: add the CA to the webhook configuration before serving a certificate, as --cert-secret does")
	f.BytesBase64Var(&o.caBundle, "ca-bundle", nil, "With --publish-ca: the CAs, as PEM in base64; by default ca.crt in --cert-dir")
	f.StringVar(&o.certHost, "cert-host", "", "The DNS name to issue the certificate for, or with --publish-ca to verify it for")
	f.StringVar(&o.webhookConfiguration, "webhook-configuration", "",
		"The ValidatingWebhookConfiguration to probe, and with --cert-secret or --publish-ca to publish the CA in")
	f.DurationVar(&o.certCheckInterval, "cert-check-interval", 10*time.Second,
		"With --cert-secret or --publish-ca: how often to look at the certificate and the configuration")
	f.BoolVar(&o.version, "version", false, "Print the version")
	return f
}

func (o *options) parse(args []string, usage io.Writer) error {
	flags := o.flags()
	flags.SetOutput(usage)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return o.validate()
}

func (o *options) validate() error {
	secret := o.certSecretRef()
	switch {
	case o.role != roleSeed && o.role != roleGarden:
		return fmt.Errorf("--role %q is unknown: use seed or garden", o.role)
	case !slices.Contains([]Mode{Enforce, Warn, Audit}, Mode(o.mode)):
		return fmt.Errorf("--mode %q is unknown: use enforce, warn or audit", o.mode)
	case o.role == roleGarden && o.gardenKubeconfig != "":
		return errors.New("--garden-kubeconfig is for the seed role: the garden role reads the garden through --kubeconfig")
	case o.role == roleSeed && o.safetyCopies:
		return errors.New("--safety-copies is for the garden role")
	case o.role == roleGarden && o.scanInterval != 0:
		return errors.New("--scan-interval is for the seed role")
	case o.safetyCopyRetention <= 0 || o.scanInterval < 0:
		return errors.New("--safety-copy-retention must be positive, and --scan-interval must not be negative")
	case (o.certDir == "") == (o.certSecret == ""):
		return errors.New("pass either --cert-dir or --cert-secret")
	case o.certSecret != "" && (secret.Namespace == "" || secret.Name == "" || o.certHost == "" || o.webhookConfiguration == ""):
		return errors.New("--cert-secret takes NAMESPACE/NAME, and needs --cert-host and --webhook-configuration")
	case o.publishCA && (o.certDir == "" || o.webhookConfiguration == ""):
		return errors.New("--publish-ca needs --cert-dir and --webhook-configuration")
	case len(o.caBundle) > 0 && !o.publishCA:
		return errors.New("--ca-bundle needs --publish-ca")
	case o.deadline <= 0 || o.certCheckInterval <= 0 || o.drainDelay < 0:
		return errors.New("--deadline and --cert-check-interval must be positive, and --drain-delay must not be negative")
	default:
		return nil
	}
}

func (o *options) hostPort() (string, int, error) {
	host, portText, err := net.SplitHostPort(o.address)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil || port < 1 {
		return "", 0, fmt.Errorf("--bind-address %q is not host:port", o.address)
	}
	return host, port, nil
}

func (o *options) certSecretRef() kube.Ref {
	namespace, name, _ := strings.Cut(o.certSecret, "/")
	return kube.Secrets.Named(namespace, name)
}

func (o *options) givenCAs() ([]*x509.Certificate, error) {
	if len(o.caBundle) == 0 {
		return nil, nil
	}
	cas, err := certutil.ParseCertsPEM(o.caBundle)
	if err != nil {
		return nil, fmt.Errorf("--ca-bundle: %w", err)
	}
	return cas, nil
}
