package safetycopy

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Index lists safety copies without their data.
type Index struct {
	garden *kube.Client
	copies []*stored
}

// ReadIndex lists the copies of the shoot with that UID, or of all shoots if it is empty.
func ReadIndex(ctx context.Context, garden *kube.Client, uid types.UID) (*Index, error) {
	copies, err := list(ctx, garden, uid)
	return &Index{garden, copies}, err
}

// Read returns the largest save of the shoot's latest migration, or nil if none was kept.
func (x *Index) Read(ctx context.Context, s *inspect.Snapshot) (*inspect.Export, error) {
	c := largest(ofLatestMigration(s, usable(s, x.copies)))
	if c == nil {
		return nil, nil
	}
	var packed []byte
	for part := range c.Parts {
		secret, err := kube.Read(ctx, x.garden, kube.Secrets.Named(Namespace, partName(c.id, part)), apijson.Parse[corev1.Secret])
		if secret == nil {
			return nil, err // It has just expired, if err is nil.
		}
		packed = append(packed, secret.Data[dataKey]...)
	}
	export, err := decode(packed)
	if err == nil && !export.Of(s) {
		err = errors.New("it is of another shoot")
	}
	if err != nil {
		return nil, fmt.Errorf("the safety copy %s/%s cannot be used: %w", Namespace, c.id, err)
	}
	return export, nil
}

func decode(packed []byte) (*inspect.Export, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unzipper, inspect.MaxInflatedBytes))
	if err != nil {
		return nil, err
	}
	return inspect.ParseExport(data)
}
