package dump

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Failure is why something was not read. It has the plugin's own words, and what the verbs ask of an error.
type Failure struct {
	Reason string `json:"reason"`
	// Cause is empty if no read was tried.
	Cause Cause `json:"cause,omitempty"`
	// Request is set for the causes of a request.
	Request *Request `json:"request,omitempty"`
	// Flag is set for CauseNoAccess.
	Flag string `json:"flag,omitempty"`
}

// Cause is a kind of error.
type Cause string

// The causes of a request.
const (
	CauseForbidden   Cause = "forbidden"
	CauseStatus      Cause = "status"
	CauseNotServed   Cause = "not-served"
	CauseTimeout     Cause = "timeout"
	CauseUntrusted   Cause = "untrusted"
	CauseUnreachable Cause = "unreachable"
	CauseUndecodable Cause = "undecodable"
	CauseBadResponse Cause = "bad-response"
)

// The other causes.
const (
	CauseNoAccess  Cause = "no-access"
	CauseLimit     Cause = "limit"
	CauseTemporary Cause = "temporary"
	CauseOther     Cause = "other"
)

// Request is a request that has failed.
type Request struct {
	Cluster     string `json:"cluster"`
	Verb        string `json:"verb"`
	APIVersion  string `json:"apiVersion,omitempty"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name,omitempty"`
	// Code is set for CauseStatus.
	Code int32 `json:"code,omitempty"`
}

// Err returns an error with the Reason that is of the same kind as the original, or nil. f may be nil.
func (f *Failure) Err() error {
	if f == nil || f.Cause == "" {
		return nil
	}
	replayed := &replayedError{reason: f.Reason}
	switch {
	case f.Request != nil:
		replayed.cause = f.Request.Err(f.Cause)
	case f.Cause == CauseNoAccess:
		replayed.cause = &kube.NoAccessError{Flag: f.Flag}
	case f.Cause == CauseLimit:
		replayed.cause = &inspect.LimitError{}
	case f.Cause == CauseTemporary:
		replayed.cause = kube.TemporaryError(f.Reason)
	}
	return replayed
}

type replayedError struct {
	reason string
	cause  error
}

func (e *replayedError) Error() string { return e.reason }
func (e *replayedError) Unwrap() error { return e.cause }

// Err returns the error of the request for that cause.
func (r *Request) Err(cause Cause) error {
	failed := &kube.Error{
		Cluster: r.Cluster, Verb: r.Verb,
		Ref: kube.Resource{GroupVersion: r.APIVersion, Plural: r.Resource}.Named(r.Namespace, r.Name).Sub(r.Subresource),
	}
	// The verbs compare resources, and these have a page size.
	for _, known := range []kube.Resource{kube.Seeds, kube.Clusters} {
		if known.String() == failed.Ref.String() {
			failed.Ref.Resource = known
		}
	}
	switch cause {
	case CauseForbidden:
		failed.Err = statusError(http.StatusForbidden, fmt.Sprintf(`User "" cannot %s resource %q`, r.Verb, r.Resource))
	case CauseStatus:
		failed.Err = statusError(r.Code, fmt.Sprintf("the server answered %d %s", r.Code, http.StatusText(int(r.Code))))
	case CauseNotServed:
		failed.Err = kube.ErrNotServed
	case CauseTimeout:
		failed.Err = context.DeadlineExceeded
	case CauseUntrusted:
		failed.Err = &url.Error{Err: &tls.CertificateVerificationError{Err: errors.New("it is not trusted")}}
	case CauseUnreachable:
		failed.Err = &url.Error{Err: errors.New("the connection has failed")}
	case CauseUndecodable:
		failed.Err = errors.New("a field has an invalid value")
	default:
		failed.Err = errors.New("the response is not what was asked for")
	}
	return failed
}

func statusError(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Message: message}}
}
