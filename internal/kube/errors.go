package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Error is a failed request, or an object that cannot be decoded. Its message names the verb, the resource and the cluster.
type Error struct {
	Cluster string
	Verb    string
	Ref     Ref
	Err     error
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) Error() string {
	what := e.Verb + " " + e.Ref.String()
	if e.Ref.Subresource != "" {
		what += "/" + e.Ref.Subresource
	}
	if e.Ref.Namespace != "" {
		what += " in namespace " + e.Ref.Namespace
	}
	var network *url.Error
	switch {
	case e.Verb == verbDecode:
		return fmt.Sprintf("cannot decode %s %s of %s: %v", e.Ref, path.Join(e.Ref.Namespace, e.Ref.Name), e.Cluster, e.Err)
	case errors.Is(e, ErrNotServed):
		return fmt.Sprintf("%s does not serve %s", e.Cluster, e.Ref)
	case IsPermissionDenied(e):
		return fmt.Sprintf("forbidden: you may not %s of %s", what, e.Cluster)
	case apierrors.IsUnauthorized(e):
		return e.Cluster + " does not accept your credentials"
	case errors.Is(e, context.Canceled):
		return "interrupted"
	case errors.Is(e, context.DeadlineExceeded), errors.As(e, &network) && network.Timeout():
		return e.Cluster + " did not answer in time"
	case network != nil:
		return fmt.Sprintf("%s is unreachable: %v", e.Cluster, network.Err)
	default:
		return fmt.Sprintf("cannot %s of %s: %s", what, e.Cluster, e.Reason())
	}
}

// Reason returns the server's own message, where that is safe. When a patch yields an invalid object,
// the server quotes all of it. A ShootState holds secrets, and a Worker's state or an annotation may.
func (e *Error) Reason() string {
	var status apierrors.APIStatus
	if !errors.As(e.Err, &status) {
		return e.Err.Error()
	}
	message, code := status.Status().Message, int(status.Status().Code)
	quotesObject := e.Verb == "patch" && strings.Contains(message, "apiVersion")
	sensitive := e.Ref.Resource == ShootStates || e.Ref.Resource == Secrets || quotesObject
	ownDenial := strings.Contains(message, `machinestate.gardener.cloud" denied the request`)
	if (sensitive && !ownDenial) || apierrors.IsUnexpectedServerError(e.Err) {
		return fmt.Sprintf("the server answered %d %s", code, http.StatusText(code))
	}
	return words.Clip(message, 2000)
}

// IsPermissionDenied reports whether the user lacks a permission. Admission answers 403 as well, so the
// authorizer's phrase tells them apart.
func IsPermissionDenied(err error) bool {
	var status apierrors.APIStatus
	if !apierrors.IsForbidden(err) || !errors.As(err, &status) {
		return false
	}
	var failed *Error
	if errors.As(err, &failed) && (failed.Verb == verbGet || failed.Verb == verbList) {
		return true
	}
	return strings.Contains(status.Status().Message, `" cannot `) && strings.Contains(status.Status().Message, ` resource "`)
}

// IsRefusal reports whether the server understood a dry run and rejected it. Some of Gardener's
// refusals are bare errors, which arrive as a 500 without a reason.
func IsRefusal(err error) bool {
	var status apierrors.APIStatus
	bare := errors.As(err, &status) && status.Status().Code == http.StatusInternalServerError && status.Status().Reason == ""
	return bare || (!IsPermissionDenied(err) && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)))
}

// isRetriable reports whether trying again may help.
func isRetriable(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code == http.StatusTooManyRequests || status.Status().Code >= http.StatusInternalServerError
	}
	return utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || errors.Is(err, io.ErrUnexpectedEOF)
}

// TemporaryError is an error that is not from a request, and that another try may not meet.
type TemporaryError string

func (e TemporaryError) Error() string { return string(e) }

// IsPermanent reports whether waiting will not help. A server that is down or overloaded may come back, and so
// may a gateway's route. A rejected request, an untrusted certificate and most errors that are not from a request are permanent.
func IsPermanent(err error) bool {
	var failed *Error
	var status apierrors.APIStatus
	var untrusted *tls.CertificateVerificationError
	var temporary TemporaryError
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded), errors.As(err, &temporary), IsUnverified(err):
		return false
	case !errors.As(err, &failed), errors.As(err, &untrusted), failed.Verb == verbDecode, errors.Is(err, ErrNotServed):
		return true
	case errors.As(err, &status):
		return slices.Contains([]int32{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound},
			status.Status().Code)
	default:
		return false
	}
}
