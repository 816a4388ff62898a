package redact

import (
	"maps"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// The allow-lists of Gardener's objects.
var (
	names           = listOf(text(name))
	conditionStatus = text(oneOf("True", "False", "Unknown", "Progressing"))

	lastOperation = present(object(fields{
		"type":        text(oneOf("Create", "Reconcile", "Delete", "Migrate", "Restore", "LiveMigrate")),
		"state":       text(oneOf("Processing", "Succeeded", "Error", "Failed", "Pending", "Aborted")),
		"description": text(message), "progress": scalar, "lastUpdateTime": text(timestamp),
	}))

	kubelet = object(fields{
		"cpuManagerPolicy": text(hidden),
		"kubeReserved": present(object(fields{
			"cpu": text(amount), "memory": text(amount), "ephemeralStorage": text(amount), "pid": text(amount),
		})),
		"evictionHard": present(object(fields{
			"memoryAvailable": text(amount), "imageFSAvailable": text(amount), "imageFSInodesFree": text(amount),
			"nodeFSAvailable": text(amount), "nodeFSInodesFree": text(amount),
		})),
	})
	image          = present(object(fields{"name": text(name), "version": text(version)}))
	volume         = present(object(fields{"type": text(name), "size": text(amount), "encrypted": scalar}))
	dataVolumes    = listOf(present(object(fields{"name": text(hidden), "type": text(name), "size": text(amount), "encrypted": scalar})))
	runtimeName    = oneOf("containerd", "docker")
	updateStrategy = text(oneOf(gardencorev1beta1.AutoRollingUpdate, gardencorev1beta1.AutoInPlaceUpdate,
		gardencorev1beta1.ManualInPlaceUpdate))

	shootPool = present(object(fields{
		"name": text(name), "zones": names, "minimum": scalar, "maximum": scalar, "controlPlane": present(nothing),
		"machine": object(fields{"type": text(name), "image": image}), "volume": volume, "dataVolumes": dataVolumes,
		"cri":        present(object(fields{"name": text(runtimeName)})),
		"kubernetes": object(fields{"version": text(version), "kubelet": present(kubelet)}),

		"updateStrategy": updateStrategy, "providerConfig": providerConfig,
		"machineControllerManager": object(fields{"autoPreserveFailedMachineMax": scalar}),
	}))

	workerPools = listOf(present(object(fields{
		"name": text(name), "zones": names, "maximum": scalar, "machineType": text(name), "machineImage": image,
		"volume": volume, "dataVolumes": dataVolumes, "kubernetesVersion": text(version), "kubeletConfig": kubelet,
		"labels":         keys{extensionsv1alpha1.CRINameWorkerLabel: runtimeName, v1beta1constants.LabelNodeLocalDNS: boolText}.only,
		"updateStrategy": updateStrategy, "providerConfig": providerConfig,
	})))

	seedLabels = keys{}
	cronTime   = text(matching(`[-0-9*,/? ]{1,64}((?i)[-, ]|mon|tue|wed|thu|fri|sat|sun)*|@(hourly|daily|midnight|weekly|monthly)`))
	timeOfDay  = text(matching(`\d{6}[-+]\d{4}`))

	shootSpec = object(fields{
		"seedName": text(name), "region": text(name), "credentialsBindingName": text(hidden), "secretBindingName": text(hidden),
		"purpose":      text(oneOf("evaluation", "testing", "development", "production", "infrastructure")),
		"provider":     object(fields{"type": text(name), "workers": listOf(shootPool)}),
		"seedSelector": present(object(with(seedLabels.selector(), fields{"providerTypes": names}))),
		"kubernetes": object(fields{
			"version": text(version), "kubelet": kubelet,
			"kubeProxy": object(fields{"enabled": scalar, "mode": text(oneOf("IPTables", "IPVS", "NFTables"))}),
		}),
		"systemComponents": object(fields{"nodeLocalDNS": object(fields{"enabled": scalar})}),
		"controlPlane": object(fields{
			"zones":            names,
			"highAvailability": object(fields{"failureTolerance": object(fields{"type": text(oneOf("node", "zone"))})}),
		}),
		"hibernation": object(fields{
			"enabled":   scalar,
			"schedules": listOf(object(fields{"start": cronTime, "end": cronTime, "location": text(timeZone)})),
		}),
		"maintenance": object(fields{
			"confineSpecUpdateRollout": scalar, "timeWindow": object(fields{"begin": timeOfDay, "end": timeOfDay}),
		}),
	})

	rotation = object(fields{"phase": text(oneOf(
		gardencorev1beta1.RotationPreparing, gardencorev1beta1.RotationPreparingWithoutWorkersRollout,
		gardencorev1beta1.RotationWaitingForWorkersRollout, gardencorev1beta1.RotationPrepared,
		gardencorev1beta1.RotationCompleting, gardencorev1beta1.RotationCompleted,
	))})

	shootStatus = object(fields{
		"seedName": text(name), "technicalID": text(name), "clusterIdentity": text(name), "hibernated": scalar,
		"observedGeneration": scalar, "retryCycleStartTime": text(timestamp), "gardener": object(fields{"version": text(version)}),
		"lastOperation": lastOperation,
		"lastErrors": listOf(present(object(fields{
			"description": text(message), "lastUpdateTime": text(timestamp), "codes": listOf(text(matching(`ERR_[A-Z_]{1,40}`))),
		}))),
		"conditions":  conditions(fields{"message": text(message)}, inspect.HealthConditions()...),
		"constraints": conditions(fields{"message": text(message)}, gardencorev1beta1.ShootReadyForMigration),
		"credentials": object(fields{"rotation": object(fields{
			"certificateAuthorities": rotation, "serviceAccountKey": rotation, "etcdEncryptionKey": rotation,
		})}),
	})

	seedObject = object(fields{
		"metadata": object(fields{
			"name": text(name), "generation": scalar, "deletionTimestamp": text(timestamp), "labels": selectedLabels,
			"annotations": keys{v1beta1constants.AnnotationEmergencyStopShootReconciliations: boolText}.only,
		}),
		"spec": object(fields{
			"provider": object(fields{"type": text(name), "zones": names}), "backup": present(nothing),
			"settings": object(fields{
				"scheduling":    object(fields{"visible": scalar}),
				"zoneSelection": object(fields{"mode": text(oneOf("Prefer", gardencorev1beta1.ZoneSelectionModeEnforce))}),
			}),
		}),
		"status": object(fields{
			"gardener": present(object(fields{"version": text(version)})), "observedGeneration": scalar,
			"allocatable": keys{string(gardencorev1beta1.ResourceShoots): amount}.only,
			"conditions": conditions(nil, gardencorev1beta1.GardenletReady, gardencorev1beta1.SeedSystemComponentsHealthy,
				gardencorev1beta1.SeedBackupBucketsReady, gardencorev1beta1.SeedExtensionsReady),
		}),
	})
)

// shootObject is the allow-list of a Shoot. override is the rule for inspect.AnnotationOverride.
func shootObject(override textRule) rule {
	binding := object(fields{"subresource": text(oneOf("binding")), "time": text(timestamp)})
	return object(fields{
		"metadata": object(fields{
			"namespace": text(name), "name": text(name), "uid": text(name), "generation": scalar,
			"creationTimestamp": text(timestamp), "deletionTimestamp": text(timestamp),
			"annotations": keys{
				v1beta1constants.ShootIgnore: boolText, v1beta1constants.AnnotationMigrationLiveMigrate: boolText,
				v1beta1constants.GardenerOperation: operation, inspect.AnnotationOverride: override,
			}.only,
			"managedFields": listOf(where("subresource", []string{"binding"}, binding)),
		}),
		"spec": shootSpec, "status": shootStatus,
	})
}

// conditions keeps those of the given types, with these fields besides their status and its time.
func conditions[T ~string](more fields, types ...T) rule {
	common := fields{"type": text(oneOf(types...)), "status": conditionStatus, "lastTransitionTime": text(timestamp)}
	return listOf(where("type", types, object(with(common, more))))
}

func with(allowed, more fields) fields {
	all := maps.Clone(allowed)
	maps.Copy(all, more)
	return all
}

// selectedLabels keeps the labels of a Seed that a Shoot's seedSelector may name. The Shoots come first.
func selectedLabels(r *redactor, value []byte) []byte {
	var selected [][]byte
	for key, label := range jsonscan.Members(value) {
		if r.numbers[key] != 0 {
			selected = appendMember(selected, key, label)
		}
	}
	return seedLabels.each(r, enclose('{', selected, '}'))
}

// providerConfig keeps which configurations are equal, and whether one asks for a server group.
func providerConfig(r *redactor, value []byte) []byte {
	if jsonscan.IsNull(value) {
		return nil
	}
	members := appendMember(nil, placeholder, quote(r.standInForJSON(value)))
	if group := jsonscan.Find(value, "serverGroup"); group != nil {
		members = appendMember(members, "serverGroup", present(nothing)(r, group))
	}
	return enclose('{', members, '}')
}

var timeZone = keepIf(func(text string) bool { _, err := time.LoadLocation(text); return err == nil })
