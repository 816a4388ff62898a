package main

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	etcdconstants "github.com/gardener/gardener/pkg/component/etcd/etcd/constants"
	"github.com/gardener/gardener/pkg/gardenlet/operation/botanist"
	"golang.org/x/net/dns/dnsmessage"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape/standin"
)

// etcdHost begins the name at which Migrate asks for the last snapshot. The control plane namespace follows.
const etcdHost = "etcd-main-client."

// stayOnLoopback answers gardenlet's two requests that go to no API server: the check of the tunnel, and etcd's last snapshot.
func stayOnLoopback(ctx context.Context, seed client.Reader) error {
	botanist.SetupPortForwarder = func(ctx context.Context, _ *rest.Config, _, _ string, _, _ int) (kubernetes.PortForwarder, error) {
		return openTunnel{done: ctx.Done()}, nil
	}

	// The snapshot's port is fixed and its client cannot be replaced, so each process takes an address of its own.
	pid := os.Getpid()
	address := netip.AddrFrom4([4]byte{127, byte(1 + pid>>16), byte(pid >> 8), byte(pid)})
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", netip.AddrPortFrom(address, uint16(etcdconstants.PortBackupRestore)).String())
	if err != nil {
		return err
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		TLSConfig: &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return standin.Certificate(hello.Context(), seed, strings.TrimPrefix(hello.ServerName, etcdHost), "etcd-server-main")
		}},
	}
	go func() { log.Fatal(server.ServeTLS(listener, "", "")) }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		asking, answering := net.Pipe()
		go answerQuery(answering, address)
		return asking, nil
	}}
	return nil
}

// answerQuery answers one DNS query, framed as over TCP. No name but etcd's has an address.
func answerQuery(connection net.Conn, etcd netip.Addr) {
	defer func() { _ = connection.Close() }()
	var length uint16
	if binary.Read(connection, binary.BigEndian, &length) != nil {
		return
	}
	query, _ := io.ReadAll(io.LimitReader(connection, int64(length)))
	var message dnsmessage.Message
	if message.Unpack(query) != nil {
		return
	}
	message.Response, message.Authoritative = true, true
	if question := message.Questions[0]; question.Type == dnsmessage.TypeA && strings.HasPrefix(question.Name.String(), etcdHost) {
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: etcd.As4()},
		}}
	}
	answer, _ := message.Pack()
	_, _ = connection.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
}

// openTunnel is a port forward that is ready at once.
type openTunnel struct{ done <-chan struct{} }

func (t openTunnel) ForwardPorts() error {
	<-t.done
	return nil
}

func (openTunnel) Ready() chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}
