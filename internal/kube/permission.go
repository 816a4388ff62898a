package kube

import (
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

var (
	accessReviews = Ref{Resource: Resource{GroupVersion: "authorization.k8s.io/v1", Plural: "selfsubjectaccessreviews"}}
	userReviews   = Ref{Resource: Resource{GroupVersion: "authentication.k8s.io/v1", Plural: "selfsubjectreviews"}}
)

// User returns the name under which the API server knows the client's user, or "" if it does not say.
func (c *Client) User(ctx context.Context) string {
	body, _ := json.Marshal(metav1.TypeMeta{APIVersion: userReviews.GroupVersion, Kind: "SelfSubjectReview"})
	response, err := c.Create(ctx, userReviews, body)
	if err != nil {
		return ""
	}
	return jsonscan.String(jsonscan.Find(response, "status", "userInfo", "username"))
}

// Permission is the right to send a request. An empty namespace or name means all.
type Permission struct {
	Verb string
	Ref
}

// Permissions returns one permission for each verb.
func (r Ref) Permissions(verbs ...string) []Permission {
	permissions := make([]Permission, len(verbs))
	for i, verb := range verbs {
		permissions[i] = Permission{verb, r}
	}
	return permissions
}

func (p Permission) String() string {
	text := p.Verb + " " + p.Plural
	if p.Subresource != "" {
		text += "/" + p.Subresource
	}
	if p.Namespace != "" {
		text += " in " + p.Namespace
	}
	return text
}

// May asks the API server whether the client's user has the permission. It changes nothing.
func (c *Client) May(ctx context.Context, p Permission) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: accessReviews.GroupVersion, Kind: "SelfSubjectAccessReview"},
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: p.Verb, Group: p.Group(), Resource: p.Plural, Subresource: p.Subresource, Namespace: p.Namespace, Name: p.Name,
		}},
	}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	response, err := c.Create(ctx, accessReviews, body)
	if err != nil {
		return false, err
	}
	if err := apijson.Unmarshal(response, &review); err != nil {
		return false, &Error{Cluster: c.Name, Verb: verbDecode, Ref: accessReviews, Err: err}
	}
	return review.Status.Allowed, nil
}

// Lacks returns those of the permissions that the client's user does not have. It asks for all at once.
func (c *Client) Lacks(ctx context.Context, permissions []Permission) (lacking []Permission, err error) {
	allowed := make([]bool, len(permissions))
	var group errgroup.Group
	for i, p := range permissions {
		group.Go(func() (err error) {
			allowed[i], err = c.May(ctx, p)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, p := range permissions {
		if !allowed[i] {
			lacking = append(lacking, p)
		}
	}
	return lacking, nil
}
