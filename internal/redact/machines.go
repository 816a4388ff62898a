package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// The allow-lists of the machine objects, in a seed and in a stored state.
var (
	machineLabels = keys{
		"name": name, "node": name, v1beta1constants.LabelWorkerPool: name, "machine-template-hash": digits,
		"freeze": boolText, inspect.KeyRepair: hidden,
	}
	preserve           = oneOf("now", "when-failed", "auto-preserved", "false")
	machineAnnotations = keys{
		"machinepriority.machine.sapcloud.io":                               digits,
		"machine.sapcloud.io/marked-for-deletion-time":                      timestamp,
		"machine.sapcloud.io/last-deployment-replica-change-by-scaler-time": timestamp,
		"node.machine.sapcloud.io/trigger-deletion-by-mcm":                  machineList,
		"node.machine.sapcloud.io/preserve":                                 preserve,
		"node.machine.sapcloud.io/last-applied-node-preserve-value":         preserve,
		"deployment.kubernetes.io/revision":                                 digits,
		// A comparison knows these by their keys.
		corev1.LastAppliedConfigAnnotation:                  hidden,
		"deployment.kubernetes.io/revision-history":         hidden,
		"deployment.kubernetes.io/desired-replicas":         digits,
		"deployment.kubernetes.io/max-replicas":             digits,
		"deployment.machine.sapcloud.io/prefer-no-schedule": boolText,
		"node.machine.sapcloud.io/machine-join-duration":    duration,
		"safety.machine.sapcloud.io/unfreeze":               boolText,
	}

	class       = compared(fields{"name": text(name), "apiGroup": text(hidden), "kind": text(matching(`[A-Za-z]{0,9}MachineClass`))})
	machineSpec = compared(fields{
		"class": class, "providerID": text(name),
		"nodeTemplate": compared(fields{"metadata": compared(fields{"labels": nodeLabels, "annotations": machineAnnotations.each})}),
		"drainTimeout": text(duration), "healthTimeout": text(duration), "creationTimeout": text(duration),
		"inPlaceUpdateTimeout": text(duration), "machinePreserveTimeout": text(duration),
		"disableHealthTimeout": scalar, "maxEvictRetries": scalar, "nodeConditions": text(hidden),
	})
	setSpec = fields{
		"replicas": scalar, "minReadySeconds": scalar, "autoPreserveFailedMachineMax": scalar, "machineClass": class,
		"selector": present(object(machineLabels.selector())),
		"template": compared(fields{
			"metadata": compared(fields{"labels": machineLabels.each, "annotations": machineAnnotations.each}), "spec": machineSpec,
		}),
	}
	intOrPercent   = either(scalar, text(amount))
	deploymentSpec = with(setSpec, fields{
		"paused": scalar,
		"strategy": object(fields{
			"type":          text(oneOf("RollingUpdate", "Recreate", "InPlaceUpdate")),
			"rollingUpdate": object(fields{"maxSurge": intOrPercent, "maxUnavailable": intOrPercent}),
			"inPlaceUpdate": present(object(fields{
				"maxSurge": intOrPercent, "maxUnavailable": intOrPercent, "orchestrationType": text(oneOf("Auto", "Manual")),
			})),
		}),
	})

	savedMetadata = fields{"name": text(name), "namespace": nothing, "labels": machineLabels.each, "annotations": machineAnnotations.each}
	liveMetadata  = object(with(savedMetadata, fields{
		"generateName": text(name), "generation": scalar, "creationTimestamp": text(timestamp), "deletionTimestamp": text(timestamp),
		"finalizers": listOf(text(oneOf("machine.sapcloud.io/machine-controller-manager", "machine.sapcloud.io/machine-controller"))),
		"ownerReferences": listOf(present(object(fields{
			"kind": text(oneOf(inspect.KindMachineDeployment, inspect.KindMachineSet)), "name": text(name),
		}))),
	}))

	liveDeployment = object(fields{
		"metadata": liveMetadata, "spec": object(deploymentSpec),
		"status": object(fields{
			"observedGeneration": scalar, "replicas": scalar, "readyReplicas": scalar, "updatedReplicas": scalar,
			"conditions": conditions(fields{"lastUpdateTime": text(timestamp)},
				machinev1alpha1.MachineDeploymentProgressing, machinev1alpha1.MachineDeploymentFrozen),
		}),
	})
	liveSet = object(fields{
		"metadata": liveMetadata, "spec": compared(setSpec), "status": object(fields{"replicas": scalar, "readyReplicas": scalar}),
	})
	liveMachine = object(fields{
		"metadata": liveMetadata, "spec": machineSpec,
		"status": object(fields{
			"currentStatus": object(fields{
				"phase": text(oneOf(
					machinev1alpha1.MachinePending, machinev1alpha1.MachineAvailable, machinev1alpha1.MachineRunning,
					machinev1alpha1.MachineTerminating, machinev1alpha1.MachineUnknown, machinev1alpha1.MachineFailed,
					machinev1alpha1.MachineCrashLoopBackOff, machinev1alpha1.MachineInPlaceUpdating,
					machinev1alpha1.MachineInPlaceUpdateSuccessful, machinev1alpha1.MachineInPlaceUpdateFailed,
				)),
				"lastUpdateTime": text(timestamp), "preserveExpiryTime": text(timestamp),
			}),
			"lastOperation": where("state", []string{"Processing", "Failed"}, object(fields{
				"type":  text(oneOf("Create", "Update", "InPlaceUpdate", "HealthCheck", "Delete")),
				"state": text(oneOf("Processing", "Failed")), "description": text(message), "lastUpdateTime": text(timestamp),
			})),
		}),
	})

	savedSet     = savedObject(compared(setSpec), compared(nil))
	savedMachine = savedObject(machineSpec, compared(fields{"node": text(name)}))
	savedEntry   = compared(fields{"replicas": scalar, "machineSets": listOf(savedSet), "machines": listOf(savedMachine)})
	savedState   = compared(fields{"machineDeployments": savedEntries})
)

func savedObject(spec, status rule) rule {
	return present(compared(fields{
		"kind": nothing, "apiVersion": nothing, "metadata": compared(savedMetadata), "spec": spec, "status": status,
	}))
}

// savedEntries keeps the names of the deployments, and an entry that is null.
func savedEntries(r *redactor, value []byte) []byte {
	var entries [][]byte
	for _, m := range sortedMembers(value) {
		entry := present(savedEntry)(r, m.value)
		if entry == nil {
			entry = []byte("null")
		}
		entries = appendMember(entries, m.key, entry)
	}
	if entries == nil {
		return []byte("{}")
	}
	return enclose('{', entries, '}')
}

// nodeLabels keeps the pool and the zone. Nothing selects by the other labels of a node template, so one stands for all.
func nodeLabels(r *redactor, value []byte) []byte {
	labels := map[string]string{}
	var kept, others [][]byte
	for _, m := range sortedMembers(value) {
		labels[m.key] = jsonscan.String(m.value)
		if m.key != v1beta1constants.LabelWorkerPool {
			others = appendMember(others, m.key, m.value)
		}
	}
	kept = appendMember(kept, corev1.LabelTopologyZone, text(name)(r, quote(inspect.ZoneOf(labels))))
	kept = appendMember(kept, v1beta1constants.LabelWorkerPool, text(name)(r, quote(labels[v1beta1constants.LabelWorkerPool])))
	return enclose('{', r.appendStandIn(kept, others), '}')
}

// machineList is for the autoscaler's NAME~TIME,... It keeps the items that name a Machine of the shoot.
func machineList(r *redactor, list string) string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		machine, _, _ := strings.Cut(strings.TrimSpace(item), "~")
		if r.isMachineName == nil || !r.isMachineName(machine) {
			machine = r.standIn(machine)
		}
		items = append(items, machine)
	}
	return strings.Join(items, ",")
}

// machineSuffix is what the names of a set and of its Machine add to that of their deployment.
var machineSuffix = regexp.MustCompile(`-[a-z0-9]{5,10}-[a-z0-9]{5}$`)

// machineNamesOf also knows a Machine that is gone, and that only an export lists, by the form of its name.
func machineNamesOf(s *inspect.Snapshot) func(string) bool {
	inSeed, copies := s.Objects.MachinesByName(), allCopies(s)
	return func(name string) bool {
		return inSeed[name] != nil || s.Objects.Deployment(machineSuffix.ReplaceAllString(name, "")) != nil ||
			slices.ContainsFunc(copies, func(c *inspect.Copy) bool { return c.State.Machine(name) != nil })
	}
}

// liveObject joins the parts of an object in a seed, whose spec may have fields that its type lacks.
type liveObject[Status any] struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
	Status   Status            `json:"status"`
}

func (r *redactor) live(s *inspect.Snapshot) *dump.Live {
	if s.Objects == nil {
		return nil
	}
	c := s.Copy(inspect.SourceLive)
	live := &dump.Live{Bytes: dump.Bytes{Compressed: s.CompressedBytes(c), Plain: s.PlainBytes(c)}}
	for _, d := range s.Objects.Deployments {
		live.Deployments = append(live.Deployments, apply(r, present(liveDeployment), d))
	}
	for _, set := range s.Objects.Sets {
		object := liveObject[machinev1alpha1.MachineSetStatus]{set.ObjectMeta, set.SpecJSON(), set.Status}
		live.Sets = append(live.Sets, apply(r, present(liveSet), object))
	}
	for _, m := range s.Objects.Machines {
		object := liveObject[machinev1alpha1.MachineStatus]{m.ObjectMeta, m.SpecJSON(), m.Status}
		live.Machines = append(live.Machines, apply(r, present(liveMachine), object))
	}
	return live
}
