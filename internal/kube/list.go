package kube

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// Query selects objects. An empty namespace means all.
type Query struct {
	Namespace, Labels, Fields string
	// Limit, if set, is the most objects to read.
	Limit int
	// MetadataOnly asks for each object's metadata alone.
	MetadataOnly bool
}

// Undecoded has the errors of the objects that could not be decoded.
type Undecoded map[types.NamespacedName]error

// List is ListEach for a caller that needs every object.
func List[T any](ctx context.Context, c *Client, resource Resource, query Query, parse func([]byte) (*T, error)) ([]*T, error) {
	objects, undecoded, err := ListEach(ctx, c, resource, query, parse)
	if len(undecoded) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Keys(undecoded)), func(a, b types.NamespacedName) int {
			return cmp.Compare(a.String(), b.String())
		})
		return nil, undecoded[first]
	}
	return objects, err
}

// ListEach reads a resource page by page, and starts again if the continue token expires. An object that parse
// fails on does not stop the others. parse returns nil for an object to leave out, and must not keep its argument.
func ListEach[T any](ctx context.Context, c *Client, resource Resource, query Query,
	parse func([]byte) (*T, error)) (objects []*T, undecoded Undecoded, err error) {
	isExpired := func(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
	err = retry.OnError(wait.Backoff{Steps: 3}, isExpired, func() (err error) {
		objects, undecoded, err = listOnce(ctx, c, resource, query, parse)
		return err
	})
	return objects, undecoded, err
}

type page struct {
	// items is a JSON array. It is scanned, not decoded, because most items of a seed's list are skipped.
	items []byte
	token string
	err   error
}

func listOnce[T any](ctx context.Context, c *Client, resource Resource, query Query, parse func([]byte) (*T, error)) ([]*T,
	Undecoded, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var objects []*T
	undecoded := Undecoded{}
	current := c.getPage(ctx, resource, query, "")
	for current.err == nil {
		token := current.token
		isLast := token == "" || query.Limit > 0
		// The server prepares the next page while this one is parsed.
		next := make(chan page, 1)
		if !isLast {
			go func() { next <- c.getPage(ctx, resource, query, token) }()
		}
		for item := range jsonscan.Elements(current.items) {
			object, err := parse(item)
			if err != nil {
				key := apijson.KeyOf(item)
				undecoded[key] = &Error{Cluster: c.Name, Verb: verbDecode, Ref: resource.Named(key.Namespace, key.Name), Err: err}
			} else if object != nil {
				objects = append(objects, object)
			}
		}
		if isLast {
			return objects, undecoded, nil
		}
		current = <-next
	}
	return nil, nil, current.err
}

func (c *Client) getPage(ctx context.Context, resource Resource, query Query, token string) (p page) {
	ref := Ref{Resource: resource, Namespace: query.Namespace}
	request := c.request(http.MethodGet, ref).Param("limit", strconv.Itoa(cmp.Or(query.Limit, resource.PageSize)))
	for name, value := range map[string]string{"labelSelector": query.Labels, "fieldSelector": query.Fields, "continue": token} {
		if value != "" {
			request.Param(name, value)
		}
	}
	if query.MetadataOnly {
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
	}
	data, err := c.read(ctx, verbList, ref, request)
	if err != nil {
		return page{err: err}
	}
	for key, value := range jsonscan.Members(data) {
		switch key {
		case "items":
			p.items = value
		case "metadata":
			p.token = jsonscan.String(jsonscan.Find(value, "continue"))
		}
	}
	if p.items == nil {
		p.err = &Error{Cluster: c.Name, Verb: verbList, Ref: ref, Err: errors.New("the response is not a list")}
	}
	return p
}

// GetOrList gets the object with that name, or is ListEach if the name is empty.
func GetOrList[T any](ctx context.Context, c *Client, resource Resource, query Query, name string,
	parse func([]byte) (*T, error)) ([]*T, Undecoded, error) {
	if name == "" {
		return ListEach(ctx, c, resource, query, parse)
	}
	object, err := Read(ctx, c, resource.Named(query.Namespace, name), parse)
	if failed, ok := errors.AsType[*Error](err); ok && failed.Verb == verbDecode {
		return nil, Undecoded{{Namespace: query.Namespace, Name: name}: err}, nil
	}
	if object == nil {
		return nil, nil, err
	}
	return []*T{object}, nil, nil
}
