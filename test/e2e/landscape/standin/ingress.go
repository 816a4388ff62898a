package standin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/secrets"
	"k8s.io/client-go/rest"
)

// Ingress serves the addresses that gardenlet advertises for shoots, to a program that has its URL in HTTPS_PROXY. So
// that program looks up no name, and reaches no other host. A shoot answers with the certificate that gardenlet has
// issued, accepts the clients that its CA has signed, and is down while no seed runs its kube-apiserver.
type Ingress struct {
	proxy, servers *httptest.Server
	// shoots maps a host name to a *Shoot.
	shoots sync.Map
}

// StartIngress listens on loopback until Close.
func StartIngress() *Ingress {
	i := &Ingress{}
	i.servers = httptest.NewUnstartedServer(http.HandlerFunc(i.forward))
	i.servers.TLS = &tls.Config{GetConfigForClient: i.handshake}
	i.servers.Config.ErrorLog = log.New(io.Discard, "", 0)
	i.servers.StartTLS()
	i.proxy = httptest.NewServer(http.HandlerFunc(i.connect))
	return i
}

// URL is the value for HTTPS_PROXY.
func (i *Ingress) URL() string { return i.proxy.URL }

// Add serves a shoot at that host name.
func (i *Ingress) Add(host string, shoot *Shoot) { i.shoots.Store(host, shoot) }

// Close ends all connections.
func (i *Ingress) Close() error {
	i.servers.CloseClientConnections()
	i.servers.Close()
	i.proxy.Close()
	return nil
}

// connect leads every CONNECT request to the shoots' server, whatever host it names.
func (i *Ingress) connect(w http.ResponseWriter, r *http.Request) {
	back, err := (&net.Dialer{}).DialContext(r.Context(), "tcp", i.servers.Listener.Addr().String())
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = back.Close() }()
	front, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = front.Close() }()
	_, _ = io.WriteString(front, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(back, front)
		_ = back.Close()
	}()
	_, _ = io.Copy(front, back)
}

func (i *Ingress) find(host string) (*Shoot, error) {
	value, _ := i.shoots.Load(host)
	shoot, found := value.(*Shoot)
	if !found {
		return nil, fmt.Errorf("no shoot has the address %s", host)
	}
	return shoot, nil
}

func (i *Ingress) handshake(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	shoot, err := i.find(hello.ServerName)
	if err != nil {
		return nil, err
	}
	return shoot.tlsConfig(hello.Context())
}

func (s *Shoot) tlsConfig(ctx context.Context) (*tls.Config, error) {
	seed, err := s.Seed(ctx)
	if err != nil {
		return nil, err
	}
	certificate, err := Certificate(ctx, seed, s.Namespace, v1beta1constants.DeploymentNameKubeAPIServer)
	if err != nil {
		return nil, err
	}
	bundle, err := issued(ctx, seed, s.Namespace, v1beta1constants.SecretNameCAClient+"-bundle")
	config := &tls.Config{Certificates: []tls.Certificate{*certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	config.ClientCAs.AppendCertsFromPEM(bundle[secrets.DataKeyCertificateBundle])
	return config, err
}

// forward passes a request to the bare API server, as the user that the client's certificate names.
func (i *Ingress) forward(w http.ResponseWriter, r *http.Request) {
	shoot, err := i.find(r.TLS.ServerName)
	if err == nil {
		_, err = shoot.Seed(r.Context())
	}
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	config := rest.CopyConfig(shoot.Config)
	user := r.TLS.PeerCertificates[0].Subject
	config.Impersonate = rest.ImpersonationConfig{UserName: user.CommonName, Groups: user.Organization}
	target, err := url.Parse(config.Host)
	if err != nil {
		panic(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(config); err != nil {
		panic(err)
	}
	proxy.ErrorLog = i.servers.Config.ErrorLog
	proxy.ServeHTTP(w, r)
}
