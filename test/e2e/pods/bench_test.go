package pods_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// Large shoots reach the gate of one replica: five at once without their Machines, and one with all of them.
func BenchmarkBusyNeighbour(b *testing.B) {
	c := connect(b)
	gate := func(shoot string, isRestored bool, rule string) request {
		return request{shoot, startController(c.handOver(b, fixture.NewShoot("pods", shoot, fixture.Large, time.Now()), isRestored)), rule}
	}
	lost, restored := gate("lost", false, validate.ControllerRunning), gate("restored", true, "")
	image := loadNeighbour(b, c)
	r := install(b, c)
	b.ReportMetric(0, "ns/op")
	for i, cpu := range []string{"10m", "100m", "250m", "500m"} {
		r.upgrade(b, "--set", "replicas=1,resources.requests.cpu="+cpu)
		c.awaitAnswers(b, lost, restored)
		if i == 0 {
			measure(b, c, "alone", lost, 5)
			measure(b, c, "alone", restored, 1)
		}
		stop := startNeighbour(b, c, image, "neighbour-"+cpu)
		measure(b, c, cpu, lost, 5)
		measure(b, c, cpu, restored, 1)
		stop()
	}
}

// measure reports the slowest answer of three rounds, and how many requests were allowed unchecked.
func measure(b *testing.B, c *cluster, setting string, r request, atOnce int) {
	b.Helper()
	times := make([]time.Duration, 3*atOnce)
	var unchecked atomic.Int32
	for round := range slices.Chunk(times, atOnce) {
		var senders sync.WaitGroup
		for i := range round {
			senders.Go(func() {
				start := time.Now()
				if c.try(b.Context(), r) != nil {
					unchecked.Add(1)
				}
				round[i] = time.Since(start)
			})
		}
		senders.Wait()
	}
	b.ReportMetric(slices.Max(times).Seconds(), setting+"-"+r.name+"-s")
	b.ReportMetric(float64(unchecked.Load()), setting+"-"+r.name+"-unchecked")
}

func loadNeighbour(b *testing.B, c *cluster) (image string) {
	b.Helper()
	image = "localhost/machinestate-neighbour:" + version
	program, archive := filepath.Join(b.TempDir(), "neighbour"), filepath.Join(b.TempDir(), "image.tar")
	c.run(b, "env", "GOOS=linux", "GOARCH="+c.arch, "go", "build", "-C", "test/e2e", "-o", program, "./cmd/neighbour")
	c.run(b, "go", "run", "./hack/image", "-name", image, "-arch", c.arch, "-program", program, "-out", archive)
	c.load(b, archive)
	c.createNamespace(b, "neighbour", nil)
	return image
}

// startNeighbour starts a pod that requests one core and keeps all of them busy. It means something only with a single node.
func startNeighbour(b *testing.B, c *cluster, image, name string) (stop func()) {
	b.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "neighbour", Name: name},
		Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{
			Name: "neighbour", Image: image, ImagePullPolicy: corev1.PullNever,
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}},
		}}},
	}
	must(b, c.Client.Create(b.Context(), pod))
	isRunning := func() error {
		if err := c.Client.Get(b.Context(), client.ObjectKeyFromObject(pod), pod); err != nil || health.IsPodReady(pod) {
			return err
		}
		return fmt.Errorf("the neighbour does not run: %+v", pod.Status)
	}
	must(b, landscape.Eventually(b.Context(), isRunning))
	return func() { must(b, errors.Join(isRunning(), c.Client.Delete(b.Context(), pod))) }
}
