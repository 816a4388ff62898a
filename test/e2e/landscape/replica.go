package landscape

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// Buffer is a bytes.Buffer that can be read while it is written.
type Buffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *Buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

// Replica is a webhook process.
type Replica struct {
	Address, MetricsAddress, HealthAddress string
	Log                                    Buffer
	Process                                *os.Process

	exited chan struct{}
	err    error
	// wasEnded tells an exit that a test has asked for from a crash.
	wasEnded atomic.Bool
}

func listen(ctx context.Context) (net.Listener, error) {
	return (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
}

// StartReplica starts a program with the webhook's flags for its addresses, and waits until it is ready.
func StartReplica(ctx context.Context, program string, args ...string) (*Replica, error) {
	// Another process can take a free port before the program does.
	isPortTaken := func(err error) bool { return strings.Contains(err.Error(), "address already in use") }
	var replica *Replica
	err := retry.OnError(wait.Backoff{Steps: 3}, isPortTaken, func() (err error) {
		replica, err = startReplica(ctx, program, slices.Clone(args))
		return err
	})
	return replica, err
}

func startReplica(ctx context.Context, program string, args []string) (*Replica, error) {
	r := &Replica{exited: make(chan struct{})}
	var listeners []net.Listener
	for flag, address := range map[string]*string{"--bind-address=": &r.Address, "--metrics-bind-address=": &r.MetricsAddress, "--health-probe-bind-address=": &r.HealthAddress} {
		listener, err := listen(ctx)
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, listener)
		*address = listener.Addr().String()
		args = append(args, flag+*address)
	}
	for _, listener := range listeners {
		_ = listener.Close()
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), program, args...)
	cmd.Stdout = &r.Log
	cmd.Stderr = &r.Log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	r.Process = cmd.Process
	running, exited := context.WithCancel(ctx)
	go func() {
		r.err = cmd.Wait()
		close(r.exited)
		exited()
	}()
	if err := Eventually(running, func() error { return r.Ready(running) }); err != nil {
		return nil, errors.Join(fmt.Errorf("the webhook did not become ready: %w\n%s", err, &r.Log), r.Kill())
	}
	return r, nil
}

func fetch(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// Ready runs the readiness probe.
func (r *Replica) Ready(ctx context.Context) error {
	_, err := fetch(ctx, "http://"+r.HealthAddress+"/readyz")
	return err
}

// Metrics scrapes the replica.
func (r *Replica) Metrics(ctx context.Context) (string, error) {
	return fetch(ctx, "http://"+r.MetricsAddress+"/metrics")
}

// Terminate sends SIGTERM, as a kubelet does, and waits for the exit.
func (r *Replica) Terminate() error {
	r.wasEnded.Store(true)
	if err := r.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	<-r.exited
	return r.err
}

// Kill ends the replica at once.
func (r *Replica) Kill() error {
	r.wasEnded.Store(true)
	if err := r.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-r.exited
	return nil
}
