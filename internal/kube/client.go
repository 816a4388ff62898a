// Package kube reaches the garden, seeds and shoots.
//
// A Client sends JSON requests without a scheme, and its errors name the verb, the resource and the cluster. An
// Access finds the clusters. It proves that a seed is the one that was asked for, because another seed looks like
// one in which the shoot has no machines.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

const (
	verbGet    = "get"
	verbList   = "list"
	verbDecode = "decode"
)

// Client is a connection to one cluster.
type Client struct {
	// Name is the name of the cluster in messages, such as "the garden".
	Name  string
	rest  *rest.RESTClient
	clock *serverClock
	// triesOnce turns all retries off.
	triesOnce bool
}

// WithoutRetries returns a client for a server that is expected to be down at times.
func (c *Client) WithoutRetries() *Client {
	return &Client{Name: c.Name, rest: c.rest, clock: c.clock, triesOnce: true}
}

// New returns a client. It sends no request.
func New(name string, config *rest.Config) (*Client, error) {
	scheme := k8sruntime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})

	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = Agent + "/" + AgentVersion()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	// Callers bound their concurrency, and the server has its own fairness.
	config.QPS = -1
	clock := &serverClock{}
	config.Wrap(clock.wrap)
	restClient, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", name, err)
	}
	return &Client{Name: name, rest: restClient, clock: clock}, nil
}

// Get returns an object's JSON, or nil if the API server says that it does not exist.
func (c *Client) Get(ctx context.Context, ref Ref) ([]byte, error) {
	data, err := c.read(ctx, verbGet, ref, c.request(http.MethodGet, ref))
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err == nil && apijson.KeyOf(data).Name != ref.Name:
		return nil, &Error{Cluster: c.Name, Verb: verbGet, Ref: ref, Err: errors.New("the response is not that object")}
	default:
		return data, err
	}
}

// Read gets and parses an object. It returns nil if the object does not exist.
func Read[T any](ctx context.Context, c *Client, ref Ref, parse func([]byte) (*T, error)) (*T, error) {
	data, err := c.Get(ctx, ref)
	if data == nil {
		return nil, err
	}
	object, err := parse(data)
	if err != nil {
		return nil, &Error{Cluster: c.Name, Verb: verbDecode, Ref: ref, Err: err}
	}
	return object, nil
}

// Create posts an object.
func (c *Client) Create(ctx context.Context, ref Ref, body []byte) ([]byte, error) {
	return c.send(ctx, "create", ref, withJSON(c.request(http.MethodPost, ref), body))
}

// Patch applies a JSON patch.
func (c *Client) Patch(ctx context.Context, ref Ref, patch []byte) ([]byte, error) {
	return c.send(ctx, "patch", ref, c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.JSONPatchType)).Body(patch))
}

// MergePatch applies a JSON merge patch.
func (c *Client) MergePatch(ctx context.Context, ref Ref, patch []byte) ([]byte, error) {
	return c.send(ctx, "patch", ref, c.mergePatchRequest(ref, patch))
}

func (c *Client) mergePatchRequest(ref Ref, patch []byte) *rest.Request {
	return c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.MergePatchType)).Body(patch)
}

// Delete deletes the object with that UID. It succeeds if the object does not exist.
func (c *Client) Delete(ctx context.Context, ref Ref, uid types.UID) error {
	options, err := json.Marshal(metav1.NewPreconditionDeleteOptions(string(uid)))
	if err != nil {
		return err
	}
	if _, err = c.send(ctx, "delete", ref, withJSON(c.request(http.MethodDelete, ref), options)); apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// DryRun asks whether PatchOrUpdate would be accepted.
func (c *Client) DryRun(ctx context.Context, ref Ref, patch []byte) error {
	return c.patchOrUpdate(ctx, ref, patch, func(ctx context.Context, verb string, ref Ref, request *rest.Request) ([]byte, error) {
		return c.sendWithRetry(ctx, verb, ref, request.Param("dryRun", metav1.DryRunAll))
	})
}

// DryRunApply asks whether a server-side apply would be accepted, once. The warnings come also with an error.
func (c *Client) DryRunApply(ctx context.Context, ref Ref, object []byte) (warnings []string, err error) {
	var collected warningList
	_, err = c.send(ctx, "patch", ref, c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.ApplyYAMLPatchType)).
		Param("dryRun", metav1.DryRunAll).Param("fieldManager", Agent).WarningHandlerWithContext(&collected).Body(object))
	return collected, err
}

type warningList []string

func (l *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*l = append(*l, text)
}

// PatchOrUpdate applies a merge patch. For a user who may update but not patch, it sends the same change as an update.
func (c *Client) PatchOrUpdate(ctx context.Context, ref Ref, patch []byte) error {
	return c.patchOrUpdate(ctx, ref, patch, c.send)
}

func (c *Client) patchOrUpdate(ctx context.Context, ref Ref, patch []byte,
	send func(context.Context, string, Ref, *rest.Request) ([]byte, error)) error {
	_, patchErr := send(ctx, "patch", ref, c.mergePatchRequest(ref, patch))
	if !IsPermissionDenied(patchErr) {
		return patchErr
	}
	object, err := c.Get(ctx, ref.Sub(""))
	if err != nil {
		return err
	}
	if object == nil {
		return patchErr
	}
	if object, err = jsonpatch.MergePatch(object, patch); err != nil {
		return err
	}
	_, err = send(ctx, "update", ref, withJSON(c.request(http.MethodPut, ref), object))
	return err
}

func withJSON(request *rest.Request, body []byte) *rest.Request {
	return request.SetHeader("Content-Type", k8sruntime.ContentTypeJSON).Body(body)
}

func (c *Client) request(method string, ref Ref) *rest.Request {
	request := c.rest.Verb(method).AbsPath(ref.prefix()).NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Plural)
	if ref.Name != "" {
		request.Name(ref.Name)
	}
	if ref.Subresource != "" {
		request.SubResource(ref.Subresource)
	}
	return request
}

func (c *Client) send(ctx context.Context, verb string, ref Ref, request *rest.Request) ([]byte, error) {
	retries := 2
	if c.triesOnce {
		retries = 0
	}
	result := request.MaxRetries(retries).Do(ctx)
	data, _ := result.Raw()
	err := result.Error()
	switch {
	case err == nil && !apijson.Valid(data):
		err = errors.New("the response is not JSON")
	case apierrors.IsNotFound(err) && !namesMissingObject(err):
		err = errUnknownPath
	}
	if err != nil {
		return nil, &Error{Cluster: c.Name, Verb: verb, Ref: ref, Err: err}
	}
	return data, nil
}

var readBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 5}

// sendWithRetry sends a request that changes nothing, and repeats it if the server is overloaded or restarting.
func (c *Client) sendWithRetry(ctx context.Context, verb string, ref Ref, request *rest.Request) (data []byte, err error) {
	isDryRun := verb != verbGet && verb != verbList
	shouldRetry := func(err error) bool { return !c.triesOnce && isRetriable(err) && (!isDryRun || !IsRefusal(err)) }
	err = retry.OnError(readBackoff, shouldRetry, func() (err error) {
		data, err = c.send(ctx, verb, ref, request)
		return err
	})
	return data, err
}
