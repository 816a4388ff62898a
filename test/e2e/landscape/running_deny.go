package landscape

import (
	"context"
	"errors"
	"fmt"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MCMStartDenied is in the error of a start that DenyMCMStart has denied.
const MCMStartDenied = "machine-controller-manager may not start"

// DenyMCMStart keeps the extension from starting machine-controller-manager in the destination, until allow is
// called. Its Deployment must exist there.
func (s *RunningShoot) DenyMCMStart(ctx context.Context) (allow func(context.Context) error, err error) {
	seed := s.Destination.Client
	policy := &admissionregistrationv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: s.Namespace},
		Spec: admissionregistrationv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionregistrationv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
				ResourceRules: []admissionregistrationv1.NamedRuleWithOperations{{RuleWithOperations: admissionregistrationv1.RuleWithOperations{
					Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Update},
					Rule:       admissionregistrationv1.Rule{APIGroups: []string{appsv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"deployments/scale"}},
				}}},
			},
			Validations: []admissionregistrationv1.Validation{{Expression: "!has(object.spec.replicas) || object.spec.replicas == 0", Message: MCMStartDenied}},
		},
	}
	binding := &admissionregistrationv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: s.Namespace},
		Spec: admissionregistrationv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: policy.Name, ValidationActions: []admissionregistrationv1.ValidationAction{admissionregistrationv1.Deny},
		},
	}
	if err := errors.Join(seed.Create(ctx, policy), seed.Create(ctx, binding)); err != nil {
		return nil, err
	}
	allow = func(ctx context.Context) error {
		return errors.Join(seed.Delete(ctx, binding), seed.Delete(ctx, policy))
	}
	return allow, Eventually(ctx, func() error {
		mcm := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: v1beta1constants.DeploymentNameMachineControllerManager}}
		err := seed.SubResource("scale").Patch(ctx, mcm, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":1}}`)), client.DryRunAll)
		if apierrors.IsInvalid(err) {
			return nil
		}
		return errors.Join(fmt.Errorf("the policy %s is not active", policy.Name), err)
	})
}
