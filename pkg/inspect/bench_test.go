package inspect_test

import (
	"testing"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func largeShoot() *fixture.World {
	return fixture.NewShoot("dev", "big", fixture.Large, fixture.Now).Save()
}

func benchmarkParse[T any](b *testing.B, name string, data []byte, parse func([]byte) (T, error)) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := parse(data); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkParse measures what the webhook does per request, and the plugin per Machine.
func BenchmarkParse(b *testing.B) {
	w := largeShoot()
	benchmarkParse(b, "ShootState", fixture.JSON(w.ShootState), inspect.ParseShootState)
	benchmarkParse(b, "Cluster", fixture.JSON(w.Cluster()), inspect.ParseCluster)
	benchmarkParse(b, "Worker", fixture.JSON(w.Worker), inspect.ParseWorker)
	benchmarkParse(b, "WorkerWithState", fixture.JSON(w.SetWorkerState(w.State().Compressed()).Worker), inspect.ParseWorker)
	benchmarkParse(b, "Machine", fixture.JSON(w.Machines[0]), func(data []byte) (*inspect.Objects, error) {
		objects := &inspect.Objects{}
		return objects, objects.Add(inspect.KindMachine, data)
	})
}

func BenchmarkMachineLabels(b *testing.B) {
	m := decode(fixture.New().State().Plain()).State.Machines[0]
	for b.Loop() {
		m.Labels()
	}
}

func BenchmarkDecode(b *testing.B) {
	state := largeShoot().State()
	for name, raw := range map[string][]byte{"compressed": state.Compressed(), "plain": state.Plain()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				inspect.Decoder{IdentitiesOnly: true}.Decode(inspect.SourceWorker, raw)
			}
		})
	}
}

func BenchmarkForecast(b *testing.B) {
	s := largeShoot().Snapshot()
	for b.Loop() {
		s.Forecast()
	}
}
