package kube

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// ErrNotServed is wrapped by the error of a read if discovery shows that the cluster lacks the resource.
var ErrNotServed = errors.New("it does not serve that API")

// errUnknownPath replaces a 404 that says nothing about an object, so that no caller takes it for a NotFound.
var errUnknownPath = errors.New("the answer is a 404 that names no object, as a gateway or proxy sends it")

// namesMissingObject reports whether a 404 is the API server's own statement that an object does not exist. For
// any other body, client-go makes up such a statement, and marks it as unexpected.
func namesMissingObject(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && !apierrors.IsUnexpectedServerError(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

// read sends a get or a list. If the path is unknown, it asks discovery whether the API is absent.
func (c *Client) read(ctx context.Context, verb string, ref Ref, request *rest.Request) ([]byte, error) {
	data, err := c.sendWithRetry(ctx, verb, ref, request)
	if errors.Is(err, errUnknownPath) {
		if served, discoveryErr := c.Serves(ctx, ref.Resource); discoveryErr == nil && !served {
			return nil, &Error{Cluster: c.Name, Verb: verb, Ref: ref, Err: ErrNotServed}
		}
	}
	return data, err
}

// Serves reports whether discovery lists the resource. Only a list that lacks it, or its group, means no.
func (c *Client) Serves(ctx context.Context, resource Resource) (bool, error) {
	resources, err := discover[metav1.APIResourceList](ctx, c, resource, resource.prefix(), "APIResourceList")
	if err == nil {
		return slices.ContainsFunc(resources.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Plural }), nil
	}
	if !errors.Is(err, errUnknownPath) || resource.Group() == "" {
		return false, err
	}
	groups, groupsErr := discover[metav1.APIGroupList](ctx, c, resource, "/apis", "APIGroupList")
	if groupsErr != nil {
		return false, groupsErr
	}
	if slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == resource.Group() }) {
		return false, err
	}
	return false, nil
}

func discover[T any](ctx context.Context, c *Client, resource Resource, path, kind string) (*T, error) {
	ref := Ref{Resource: resource}
	data, err := c.sendWithRetry(ctx, verbGet, ref, c.rest.Get().AbsPath(path))
	if err != nil {
		return nil, err
	}
	list, err := apijson.Parse[T](data)
	if err != nil || jsonscan.String(jsonscan.Find(data, "kind")) != kind {
		return nil, &Error{Cluster: c.Name, Verb: verbGet, Ref: ref, Err: errors.New("the response is not an " + kind)}
	}
	return list, nil
}
