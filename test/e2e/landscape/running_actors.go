package landscape

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Actor is a controller that a test can stop at its writes.
type Actor string

// The actors.
const (
	ActorGardenlet Actor = "gardenlet"
	ActorExtension Actor = "extension"
)

// WriteHook runs in place of an actor's write, and may block. send passes the write on, and returns the API
// server's refusal. If the hook returns an error, the actor gets that instead of the response. Hooks run concurrently.
type WriteHook func(ctx context.Context, actor Actor, write Request, send func() error) error

// clusterFor returns the cluster with a client whose writes go through ShootOptions.OnWrite.
func (s *RunningShoot) clusterFor(actor Actor, cluster *Cluster) (*Cluster, error) {
	if s.options.OnWrite == nil {
		return cluster, nil
	}
	config := rest.CopyConfig(cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &hookedTransport{next: next, hook: s.options.OnWrite, actor: actor, cluster: cluster.Name}
	})
	// refusalOf reads JSON.
	config.ContentType = "application/json"
	hooked := *cluster
	direct, err := client.NewWithWatch(config, client.Options{Scheme: Scheme, Mapper: cluster.Client.RESTMapper()})
	hooked.Client = cluster.withCache(direct)
	if actor == ActorExtension {
		// It learns of a Worker's changes from its own informer, which can be ahead of the cache.
		hooked.Client = cluster.withCache(direct, &extensionsv1alpha1.Worker{})
	}
	return &hooked, err
}

type hookedTransport struct {
	next    http.RoundTripper
	hook    WriteHook
	actor   Actor
	cluster string
}

func (t *hookedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	request, err := parseRequest(t.cluster, r)
	if err != nil || !request.IsWrite() {
		return t.next.RoundTrip(r)
	}
	var response *http.Response
	var body []byte
	hookErr := t.hook(r.Context(), t.actor, request, func() error {
		if response, body, err = t.send(r); err != nil { //nolint:bodyclose // send has closed it.
			return err
		}
		return refusalOf(response.StatusCode, body)
	})
	if err := errors.Join(hookErr, err); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (t *hookedTransport) send(r *http.Request) (*http.Response, []byte, error) {
	response, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, nil, err
	}
	body, err := io.ReadAll(response.Body)
	return response, body, errors.Join(err, response.Body.Close())
}

func refusalOf(code int, body []byte) error {
	if code < http.StatusBadRequest {
		return nil
	}
	refusal := &apierrors.StatusError{}
	if err := json.Unmarshal(body, &refusal.ErrStatus); err != nil {
		return err
	}
	return refusal
}

// process is one running instance of an actor.
type process struct {
	actor Actor
	kill  context.CancelFunc
}

// supervise runs an actor until the shoot is stopped, and runs it again after Restart.
func (s *RunningShoot) supervise(actor Actor, run func(context.Context) error) {
	s.onStop(runInBackground(s.ctx, func(ctx context.Context) error {
		for ctx.Err() == nil {
			processCtx, kill := context.WithCancel(ctx)
			p := &process{actor: actor, kill: kill}
			s.processes.Store(p, nil)
			err := run(processCtx)
			s.processes.Delete(p)
			wasKilled := processCtx.Err() != nil
			kill()
			if !wasKilled {
				return err
			}
		}
		return nil
	}))
}

// Restart kills an actor, which sends no further request, and starts it again. It does not wait for either.
func (s *RunningShoot) Restart(actor Actor) {
	for key := range s.processes.Range {
		if p, _ := key.(*process); p.actor == actor {
			p.kill()
		}
	}
}
