package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	crwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	cradmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// peerVariable makes the test binary serve a webhook to compare with, instead of running tests.
const peerVariable = "MACHINESTATE_PEER"

// The peers.
const (
	// peerAllowAll is a controller-runtime webhook that allows everything.
	peerAllowAll = "allow-all"
	// peerGardener is the project's handler with Gardener's decoder.
	peerGardener = "gardener-decoder"
)

func servePeer() int {
	flags := pflag.NewFlagSet("peer", pflag.ExitOnError)
	address := flags.String("bind-address", "", "")
	health := flags.String("health-probe-bind-address", "", "")
	certDir := flags.String("cert-dir", "", "")
	kubeconfig := flags.String("kubeconfig", "", "")
	flags.String("metrics-bind-address", "", "")
	_ = flags.Parse(os.Args[1:])
	crlog.SetLogger(logr.Discard())

	host, portText, _ := net.SplitHostPort(*address)
	port, _ := strconv.Atoi(portText)
	peer := crwebhook.NewServer(crwebhook.Options{Host: host, Port: port, CertDir: *certDir, TLSOpts: []func(*tls.Config){func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }}})
	if os.Getenv(peerVariable) == peerAllowAll {
		peer.Register(webhook.PathWorker, &cradmission.Webhook{Handler: cradmission.HandlerFunc(func(context.Context, cradmission.Request) cradmission.Response {
			return cradmission.Allowed("")
		})})
	} else {
		config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
		if err != nil {
			log.Fatal(err)
		}
		garden, err := kube.New("the garden", config)
		if err != nil {
			log.Fatal(err)
		}
		guard := &webhook.Guard{Mode: webhook.Enforce, Deadline: time.Minute, Log: slog.Default(), Cluster: garden, Decode: decodeWithGardener}
		peer.Register(webhook.PathShootState, guard.Handlers("garden", prometheus.NewRegistry())[webhook.PathShootState])
	}
	probes := &http.Server{Addr: *health, Handler: healthz.CheckHandler{Checker: peer.StartedChecker()}, ReadHeaderTimeout: time.Minute}
	go func() { log.Print(probes.ListenAndServe()) }()
	log.Print(peer.Start(context.Background()))
	return 1
}

func decodeWithGardener(_ context.Context, source inspect.Source, raw []byte) *inspect.Copy {
	c := &inspect.Copy{Source: source, Format: inspect.FormatCompressed, State: &inspect.State{}}
	decoded, err := shootstate.UnmarshalMachineState(raw)
	if err != nil {
		c.Format = inspect.FormatUnreadable
		c.Err = err
		return c
	}
	for _, name := range slices.Sorted(maps.Keys(decoded.MachineDeployments)) {
		entry := decoded.MachineDeployments[name]
		c.State.Deployments = append(c.State.Deployments, inspect.Deployment{Name: name, Sets: make([]inspect.MachineSet, len(entry.MachineSets))})
		for _, m := range entry.Machines {
			c.State.Machines = append(c.State.Machines, &inspect.Machine{Identity: inspect.Identity{Name: m.Name, Deployment: name, Node: m.Labels["node"], ProviderID: m.Spec.ProviderID}})
		}
	}
	slices.SortFunc(c.State.Machines, func(a, b *inspect.Machine) int { return cmp.Compare(a.Name, b.Name) })
	return c
}
