package mcm

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reportReplicas writes the status of a Deployment whose pods are all ready. Both conditions are also true with
// zero replicas.
func reportReplicas(ctx context.Context, c client.Client, deployment *appsv1.Deployment, replicas int32) error {
	if deployment.Status.ObservedGeneration == deployment.Generation {
		return nil
	}
	patch := client.MergeFrom(deployment.DeepCopy())
	now := metav1.Now()
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable", LastUpdateTime: now, LastTransitionTime: now},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable", LastUpdateTime: now, LastTransitionTime: now},
		},
	}
	return client.IgnoreNotFound(c.Status().Patch(ctx, deployment, patch))
}
