package redact

import (
	"cmp"
	"slices"
	"strings"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// maxEvents is how many Events of one shoot and cluster a dump has.
const maxEvents = 100

// Controllers choose these, so there is no list of them. Only what is written as they write it is kept.
var (
	eventType   = oneOf(corev1.EventTypeNormal, corev1.EventTypeWarning)
	eventReason = matching(`([A-Z]{1,4}[a-z]{1,15}){1,6}(VM)?`)
	eventSource = matching(`([a-z]{1,20}-){0,4}(gardenlet|controller|manager|scheduler|autoscaler|apiserver)`)
)

// eventObject keeps a name that the shoot's objects have, or can have had. An Event can name anything.
func (r *redactor) eventObject(s *inspect.Snapshot, about corev1.ObjectReference) string {
	name := about.Name
	isOwn := name == s.Name || name == v1beta1constants.DeploymentNameMachineControllerManager || r.isMachineName(name) ||
		(strings.HasPrefix(name, s.ControlPlaneNamespace+"-") && len(validation.IsDNS1123Subdomain(name)) == 0)
	if !isOwn {
		name = r.standIn(name)
	}
	return about.Kind + "/" + name
}

func (r *redactor) events(s *inspect.Snapshot, read source.Events) dump.Events {
	items := slices.SortedStableFunc(slices.Values(read.Items), func(a, b *corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })
	events := dump.Events{Cluster: read.Cluster, Unread: failure(read.Err, "the Events")}
	for _, event := range items[max(len(items)-maxEvents, 0):] {
		count := event.Count
		if event.Series != nil {
			count = event.Series.Count
		}
		events.Items = append(events.Items, dump.Event{
			Time: lastSeen(event).UTC().Truncate(time.Second), Type: eventType(r, event.Type), Reason: eventReason(r, event.Reason),
			Object: r.eventObject(s, event.InvolvedObject), Count: count,
			Source: eventSource(r, cmp.Or(event.Source.Component, event.ReportingController)),
		})
	}
	return events
}

// lastSeen knows the times of both APIs for Events.
func lastSeen(event *corev1.Event) time.Time {
	times := []time.Time{event.CreationTimestamp.Time, event.EventTime.Time, event.LastTimestamp.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
