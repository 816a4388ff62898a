package standin

import (
	"context"
	"time"

	druidcorev1alpha1 "github.com/gardener/etcd-druid/api/core/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func runPod(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodRunning {
		return nil
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Minute))}}
	return c.Status().Update(ctx, pod)
}

// Condition returns a condition that has that status since now.
func Condition(conditionType gardencorev1beta1.ConditionType, status gardencorev1beta1.ConditionStatus) gardencorev1beta1.Condition {
	return gardencorev1beta1.Condition{Type: conditionType, Status: status, Reason: "StandIn", LastTransitionTime: metav1.Now(), LastUpdateTime: metav1.Now()}
}

// applyManagedResource only reports. Shoot.Sync applies the few objects that anyone reads.
func applyManagedResource(ctx context.Context, c client.Client, resource *resourcesv1alpha1.ManagedResource) error {
	if resource.Status.ObservedGeneration == resource.Generation {
		return nil
	}
	resource.Status.ObservedGeneration = resource.Generation
	resource.Status.Conditions = []gardencorev1beta1.Condition{
		Condition(resourcesv1alpha1.ResourcesApplied, gardencorev1beta1.ConditionTrue),
		Condition(resourcesv1alpha1.ResourcesHealthy, gardencorev1beta1.ConditionTrue),
		Condition(resourcesv1alpha1.ResourcesProgressing, gardencorev1beta1.ConditionFalse),
	}
	return c.Status().Update(ctx, resource)
}

// renewToken writes no token: gardenlet reads only the time of the next renewal.
func renewToken(ctx context.Context, c client.Client, secret *corev1.Secret) error {
	const renewal = resourcesv1alpha1.ServiceAccountTokenRenewTimestamp
	if secret.Labels[resourcesv1alpha1.ResourceManagerPurpose] != resourcesv1alpha1.LabelPurposeTokenRequest || metav1.HasAnnotation(secret.ObjectMeta, renewal) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, renewal, time.Now().Add(12*time.Hour).UTC().Format(time.RFC3339))
	return c.Update(ctx, secret)
}

func druidCondition(conditionType druidcorev1alpha1.ConditionType) []druidcorev1alpha1.Condition {
	return []druidcorev1alpha1.Condition{{Type: conditionType, Status: druidcorev1alpha1.ConditionTrue, LastTransitionTime: metav1.Now(), LastUpdateTime: metav1.Now()}}
}

func runEtcd(ctx context.Context, c client.Client, etcd *druidcorev1alpha1.Etcd) error {
	if err := removeOperation(ctx, c, etcd); err != nil || ptr.Deref(etcd.Status.ObservedGeneration, 0) == etcd.Generation {
		return err
	}
	etcd.Status.ObservedGeneration, etcd.Status.Ready = &etcd.Generation, new(true)
	etcd.Status.Conditions = druidCondition(druidcorev1alpha1.ConditionTypeAllMembersUpdated)
	return c.Status().Update(ctx, etcd)
}

func copyBackups(ctx context.Context, c client.Client, task *druidcorev1alpha1.EtcdCopyBackupsTask) error {
	if ptr.Deref(task.Status.ObservedGeneration, 0) == task.Generation {
		return nil
	}
	task.Status.ObservedGeneration, task.Status.Conditions = &task.Generation, druidCondition(druidcorev1alpha1.EtcdCopyBackupsTaskSucceeded)
	return c.Status().Update(ctx, task)
}
