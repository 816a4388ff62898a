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
// server's response in JSON, or its refusal. If the hook returns an error, the actor gets that instead. Hooks run concurrently.
type WriteHook func(ctx context.Context, actor Actor, write Request, send func() ([]byte, error)) error

// hookedConfig returns a configuration of the cluster whose writes go through the hook, if there is one.
func (c *Cluster) hookedConfig(actor Actor, hook WriteHook) *rest.Config {
	config := rest.CopyConfig(c.Config)
	if hook != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return &hookedTransport{next: next, hook: hook, actor: actor, cluster: c.Name}
		})
		config.ContentType = "application/json"
	}
	return config
}

// clusterFor returns the cluster with a client whose writes go through ShootOptions.OnWrite.
func (s *RunningShoot) clusterFor(actor Actor, cluster *Cluster) (*Cluster, error) {
	if s.options.OnWrite == nil {
		return cluster, nil
	}
	hooked := *cluster
	direct, err := client.NewWithWatch(cluster.hookedConfig(actor, s.options.OnWrite), client.Options{Scheme: Scheme, Mapper: cluster.Client.RESTMapper()})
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
	hookErr := t.hook(r.Context(), t.actor, request, func() ([]byte, error) {
		if response, body, err = t.send(r); err != nil { //nolint:bodyclose // send has closed it.
			return nil, err
		}
		return body, refusalOf(response.StatusCode, body)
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

// Restart kills an actor, which sends no further request, and starts it again. It does not wait for either.
func (s *RunningShoot) Restart(actor Actor) { s.restart(string(actor)) }
