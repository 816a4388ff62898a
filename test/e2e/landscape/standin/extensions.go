package standin

import (
	"context"
	"errors"
	"strings"

	"github.com/gardener/gardener/extensions/pkg/controller/backupentry"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/machinestate/machinestate/test/fixture"
)

func addExtensions(mgr manager.Manager) error {
	return errors.Join(
		watch(mgr, succeed[*extensionsv1alpha1.Infrastructure]), watch(mgr, succeed[*extensionsv1alpha1.ControlPlane]),
		watch(mgr, succeed[*extensionsv1alpha1.DNSRecord]), watch(mgr, succeed[*extensionsv1alpha1.Network]),
		watch(mgr, renderNodeConfig), watch(mgr, grantBucket),
	)
}

var operationTypes = map[string]gardencorev1beta1.LastOperationType{
	v1beta1constants.GardenerOperationReconcile: gardencorev1beta1.LastOperationTypeReconcile,
	v1beta1constants.GardenerOperationMigrate:   gardencorev1beta1.LastOperationTypeMigrate,
	v1beta1constants.GardenerOperationRestore:   gardencorev1beta1.LastOperationTypeRestore,
}

func operationOf(object client.Object) string {
	return object.GetAnnotations()[v1beta1constants.GardenerOperation]
}

func removeOperation(ctx context.Context, c client.Client, object client.Object) error {
	if operationOf(object) == "" {
		return nil
	}
	delete(object.GetAnnotations(), v1beta1constants.GardenerOperation)
	return c.Update(ctx, object)
}

// succeed reports the operation that the annotation asks for.
func succeed[Object extensionsv1alpha1.Object](ctx context.Context, c client.Client, object Object) error {
	return succeedWith(ctx, c, object, func() {})
}

// succeedWith removes the annotation when Gardener's extension library does: before a reconcile, and after a migration
// or a restore. In another order, gardenlet's BackupEntry controller can miss the result.
func succeedWith(ctx context.Context, c client.Client, object extensionsv1alpha1.Object, addResult func()) error {
	operation, isAsked := operationTypes[operationOf(object)]
	if !isAsked {
		return nil
	}
	if operation == gardencorev1beta1.LastOperationTypeReconcile {
		if err := removeOperation(ctx, c, object); err != nil {
			return err
		}
	}
	before, _ := object.DeepCopyObject().(client.Object)
	addResult()
	status := object.GetExtensionStatus()
	status.SetObservedGeneration(object.GetGeneration())
	status.SetLastOperation(&gardencorev1beta1.LastOperation{Type: operation, State: gardencorev1beta1.LastOperationStateSucceeded, Progress: 100, LastUpdateTime: metav1.Now()})
	if err := c.Status().Patch(ctx, object, client.MergeFrom(before)); err != nil {
		return err
	}
	if operation == gardencorev1beta1.LastOperationTypeReconcile {
		return nil
	}
	return removeOperation(ctx, c, object)
}

// putSecret creates a Secret with one key, if its owner is to be reconciled or restored.
func putSecret(ctx context.Context, c client.Client, owner client.Object, at corev1.SecretReference, key, value string) error {
	if operation := operationOf(owner); operation != v1beta1constants.GardenerOperationReconcile && operation != v1beta1constants.GardenerOperationRestore {
		return nil
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: at.Namespace, Name: at.Name}, StringData: map[string]string{key: value}}
	return client.IgnoreAlreadyExists(c.Create(ctx, secret))
}

func renderNodeConfig(ctx context.Context, c client.Client, config *extensionsv1alpha1.OperatingSystemConfig) error {
	result := corev1.SecretReference{Namespace: config.Namespace, Name: "osc-result-" + config.Name}
	if err := putSecret(ctx, c, config, result, extensionsv1alpha1.OperatingSystemConfigSecretDataKey, fixture.Canary); err != nil {
		return err
	}
	return succeedWith(ctx, c, config, func() {
		config.Status.CloudConfig = &extensionsv1alpha1.CloudConfig{SecretRef: result}
		if config.Spec.InPlaceUpdates != nil {
			config.Status.InPlaceUpdates = &extensionsv1alpha1.InPlaceUpdatesStatus{OSUpdate: &extensionsv1alpha1.OSUpdate{Command: "true"}}
		}
	})
}

// grantBucket writes the Secret that etcd's backups need. An entry that is copied from has one of its own.
func grantBucket(ctx context.Context, c client.Client, entry *extensionsv1alpha1.BackupEntry) error {
	secret := corev1.SecretReference{Name: v1beta1constants.BackupSecretName}
	secret.Namespace, _ = backupentry.ExtractShootDetailsFromBackupEntryName(entry.Name)
	if prefix := v1beta1constants.BackupSourcePrefix + "-"; strings.HasPrefix(entry.Name, prefix) {
		secret.Name = prefix + secret.Name
	}
	// The namespace is missing while the entry has moved and the shoot has not.
	if err := putSecret(ctx, c, entry, secret, v1beta1constants.DataKeyBackupBucketName, entry.Spec.BucketName); client.IgnoreNotFound(err) != nil {
		return err
	}
	return succeed(ctx, c, entry)
}
