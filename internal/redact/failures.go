package redact

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// knownGroups have the resources that the plugin asks for by itself. An extension can refer to any other.
var knownGroups = []string{
	"apps", "core.gardener.cloud", "extensions.gardener.cloud", "machine.sapcloud.io", "operations.gardener.cloud",
	"seedmanagement.gardener.cloud",
}

var knownCoreResources = []string{"configmaps", "events", "namespaces", "nodes", "secrets"}

func gaps(s *inspect.Snapshot) (stored []dump.Gap) {
	for _, gap := range s.Gaps {
		// Nothing else is read about a Shoot that cannot be decoded.
		if source.UndecodedShoot(s) != nil && gap.Input != inspect.InputShoot {
			continue
		}
		if gap.Err == nil {
			stored = append(stored, dump.Gap{Input: gap.Input, Failed: gap.Failed, Failure: dump.Failure{Reason: gap.Reason}})
			continue
		}
		f := failure(gap.Err, "the "+gap.Input.Noun())
		if gap.Input == inspect.InputNodes {
			f.Reason = fmt.Sprintf("the Nodes of %s were not read: %s", s.ID(), failure(gap.Err, "they").Reason)
		}
		stored = append(stored, dump.Gap{Input: gap.Input, Failed: gap.Failed, Failure: *f})
	}
	return stored
}

// failure words an error anew from its kind. Its own text can quote a server, an address, a kubeconfig or a path.
// what names the thing that was not read. It returns nil if err is nil.
func failure(err error, what string) *dump.Failure {
	var (
		request    *kube.Error
		noAccess   *kube.NoAccessError
		wrongSeed  *kube.WrongSeedError
		unverified *kube.UnverifiedSeedError
		temporary  kube.TemporaryError
		limit      *inspect.LimitError
	)
	switch {
	case err == nil:
		return nil
	case errors.As(err, &request):
		return requestFailure(request)
	case errors.As(err, &noAccess):
		return &dump.Failure{Cause: dump.CauseNoAccess, Reason: noAccess.Error(), Flag: noAccess.Flag}
	case errors.As(err, &wrongSeed):
		return &dump.Failure{Cause: dump.CauseOther, Reason: "the context or kubeconfig for seed " + wrongSeed.Seed + " is not that seed"}
	case errors.As(err, &unverified):
		return &dump.Failure{Cause: dump.CauseTemporary, Reason: "cannot verify that the context or kubeconfig is seed " + unverified.Seed}
	case errors.As(err, &temporary):
		return &dump.Failure{Cause: dump.CauseTemporary, Reason: temporary.Error()}
	case errors.Is(err, source.ErrUnprovedNodes):
		return &dump.Failure{Cause: dump.CauseOther, Reason: "those that were found are " + source.ErrUnprovedNodes.Error()}
	case errors.As(err, &limit):
		return &dump.Failure{Cause: dump.CauseLimit, Reason: limit.Error()}
	case !kube.IsPermanent(err):
		return &dump.Failure{Cause: dump.CauseTemporary, Reason: what + " could not be read in time"}
	default:
		return &dump.Failure{Cause: dump.CauseOther, Reason: what + " could not be read, for a reason that the dump leaves out"}
	}
}

func requestFailure(err *kube.Error) *dump.Failure {
	ref := err.Ref
	request := &dump.Request{Cluster: err.Cluster, Verb: err.Verb, Namespace: ref.Namespace, Resource: placeholder}
	isKnown := slices.Contains(knownGroups, ref.Group())
	if isKnown || (ref.GroupVersion == "v1" && slices.Contains(knownCoreResources, ref.Plural)) {
		request.APIVersion, request.Resource, request.Subresource = ref.GroupVersion, ref.Plural, ref.Subresource
	}
	if isKnown {
		request.Name = ref.Name
	}

	var (
		status    apierrors.APIStatus
		network   *url.Error
		untrusted *tls.CertificateVerificationError
	)
	cause := dump.CauseBadResponse
	switch {
	case err.Verb == "decode":
		cause = dump.CauseUndecodable
	case errors.Is(err, kube.ErrNotServed):
		cause = dump.CauseNotServed
	case kube.IsPermissionDenied(err):
		cause = dump.CauseForbidden
	case errors.As(err, &status):
		cause, request.Code = dump.CauseStatus, status.Status().Code
	case errors.As(err, &untrusted):
		cause = dump.CauseUntrusted
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &network) && network.Timeout():
		cause = dump.CauseTimeout
	case network != nil:
		cause = dump.CauseUnreachable
	}
	return &dump.Failure{Cause: cause, Reason: request.Err(cause).Error(), Request: request}
}
