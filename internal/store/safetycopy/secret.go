// Package safetycopy keeps the state that each migration has saved, as exports in Secrets of the garden.
// The Secrets are stored data: docs/formats.md describes them, and every later release must read them.
package safetycopy

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Namespace holds the copies of all shoots.
const Namespace = "machinestate-copies"

const (
	secretType = "machinestate.gardener.cloud/safety-copy"
	dataKey    = "export.json.gz"

	labelShootUID = "machinestate.gardener.cloud/shoot-uid"
	// labelCopy is the same in all parts of one copy.
	labelCopy = "machinestate.gardener.cloud/copy"
	// annotationSummary holds a summary as JSON.
	annotationSummary = "machinestate.gardener.cloud/summary"
	// annotationEnded is when the migration was first seen to have ended.
	annotationEnded = "machinestate.gardener.cloud/ended"

	// partBytes stays below the 1 MiB that a Secret can hold.
	partBytes = 900 << 10
)

// summary is what has to be known about a copy without reading its data.
type summary struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Source is empty if the copy was kept after the hand-over.
	Source string `json:"source,omitempty"`
	// Destination and BoundAt tell one binding from another. BoundAt is zero if the Shoot did not show it.
	Destination string    `json:"destination"`
	BoundAt     time.Time `json:"boundAt,omitzero"`
	KeptAt      time.Time `json:"keptAt"`
	Machines    int       `json:"machines"`
	Parts       int       `json:"parts"`
}

// stored is one copy, whose Secrets may not all exist yet.
type stored struct {
	summary
	id       string
	shootUID types.UID
	secrets  []*metav1.PartialObjectMetadata
}

func (c *stored) isComplete() bool { return len(c.secrets) == c.Parts }

func partName(id string, part int) string { return id + "-" + strconv.Itoa(part) }

// encode returns the Secrets of an export.
func encode(export *inspect.Export, about summary) ([]*corev1.Secret, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := cmp.Or(json.NewEncoder(zipper).Encode(export), zipper.Close()); err != nil {
		return nil, err
	}
	parts := slices.Collect(slices.Chunk(packed.Bytes(), partBytes))
	about.Parts = len(parts)
	annotation, err := json.Marshal(about)
	if err != nil {
		return nil, err
	}
	// The time of keeping is in the hash, so two replicas never write parts of the same copy.
	id := fmt.Sprintf("%s-%.6x", export.Shoot.UID, sha256.Sum256(slices.Concat(annotation, []byte(export.Digest))))
	var secrets []*corev1.Secret
	for i, part := range parts {
		secrets = append(secrets, &corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: Namespace, Name: partName(id, i),
				Labels:      map[string]string{labelShootUID: export.Shoot.UID, labelCopy: id},
				Annotations: map[string]string{annotationSummary: string(annotation)},
			},
			Type: secretType, Immutable: new(true), Data: map[string][]byte{dataKey: part},
		})
	}
	return secrets, nil
}

// list returns the copies of one shoot, or of all if uid is empty, the oldest first. It downloads no data.
func list(ctx context.Context, garden *kube.Client, uid types.UID) ([]*stored, error) {
	query := kube.Query{Namespace: Namespace, Labels: labelShootUID, MetadataOnly: true}
	if uid != "" {
		query.Labels += "=" + string(uid)
	}
	secrets, err := kube.List(ctx, garden, kube.Secrets, query, apijson.Parse[metav1.PartialObjectMetadata])
	var copies []*stored
	byID := map[string]*stored{}
	for _, secret := range secrets {
		c := &stored{id: secret.Labels[labelCopy], shootUID: types.UID(secret.Labels[labelShootUID])}
		if json.Unmarshal([]byte(secret.Annotations[annotationSummary]), &c.summary) != nil {
			continue // Someone else's Secret.
		}
		if byID[c.id] == nil {
			byID[c.id] = c
			copies = append(copies, c)
		}
		byID[c.id].secrets = append(byID[c.id].secrets, secret)
	}
	slices.SortStableFunc(copies, func(a, b *stored) int { return a.KeptAt.Compare(b.KeptAt) })
	return copies, err
}
