package running

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var (
	// idleClusters are the API servers of shoots whose tests have ended. Reusing one saves its start.
	idleClusters = make(chan *landscape.ShootCluster, 32)
	clusters     atomic.Int32
)

func takeCluster(ctx context.Context) (*landscape.ShootCluster, error) {
	select {
	case cluster := <-idleClusters:
		return cluster, nil
	default:
		return land().StartShootCluster(ctx, fmt.Sprintf("shoot-%d", clusters.Add(1)))
	}
}

func returnCluster(cluster *landscape.ShootCluster) {
	select {
	case idleClusters <- cluster:
	default:
	}
}
