package kube

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const eventTimeout = 5 * time.Second

// ShootEvent is an Event on a Shoot. Every member of the project can read it, so its message has no path and no error text.
type ShootEvent struct {
	Shoot           types.NamespacedName
	UID             types.UID
	IsWarning       bool
	Reason, Message string
}

// LeaveEvent creates the Event, also after Ctrl-C. Nothing depends on it, so a failure is not reported.
func (c *Client) LeaveEvent(ctx context.Context, e ShootEvent) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), eventTimeout)
	defer cancel()
	now := metav1.NewTime(c.Now())
	event := corev1.Event{
		TypeMeta:   metav1.TypeMeta{APIVersion: Events.GroupVersion, Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Shoot.Namespace, GenerateName: e.Shoot.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: Shoots.GroupVersion, Kind: "Shoot", Namespace: e.Shoot.Namespace, Name: e.Shoot.Name, UID: e.UID,
		},
		Type: corev1.EventTypeNormal, Reason: e.Reason, Message: e.Message,
		Source: corev1.EventSource{Component: Agent}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if e.IsWarning {
		event.Type = corev1.EventTypeWarning
	}
	body, _ := json.Marshal(event)
	_, _ = c.Create(ctx, Events.Named(e.Shoot.Namespace, ""), body)
}
