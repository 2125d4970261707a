package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
)

// memory is a store for one run, without a disk. It checks each summary.
type memory struct {
	changes []record.Change
	run     *record.Run
	// intrude says whether another writer gets in before this write.
	intrude func() bool
}

func (m *memory) Create(_ context.Context, c record.Creation) error {
	m.changes, m.run = nil, record.New()
	return m.add(c.Change)
}

func (m *memory) add(change record.Change) error {
	m.changes = append(m.changes, change)
	return m.run.Apply(change)
}

func (m *memory) Append(_ context.Context, change record.Change, summary record.Summary) error {
	if m.intrude != nil && m.intrude() {
		return errors.Join(record.ErrConflict, m.add(record.Change{}))
	}
	if err := m.add(change); err != nil || summary != m.run.Summary() {
		return fmt.Errorf("summary %+v does not follow from the change: %w", summary, err)
	}
	return nil
}

func (m *memory) Changes(_ context.Context, _ string, from int) ([]record.Change, error) {
	return m.changes[from:], nil
}

func (*memory) DriverID(context.Context) (string, error)          { return "me", nil }
func (*memory) DriverAlive(context.Context, string) (bool, error) { return true, nil }

// BenchmarkStep measures the engine's own share of a step, without a disk.
func BenchmarkStep(b *testing.B) {
	for _, shape := range []string{"chain", "fan"} {
		for _, size := range []int{100, 10_000} {
			b.Run(fmt.Sprint(shape, size), func(b *testing.B) {
				lines := []string{"s0: {execution: auto, handler: echo}"}
				for i := 1; i < size; i++ {
					dep := map[string]int{"chain": i - 1}[shape]
					lines = append(lines, fmt.Sprintf("s%d: {execution: auto, handler: echo, depends_on: [s%d]}", i, dep))
				}
				e := engine.New(engine.Config{Definition: load(b, b.TempDir(), "", strings.Join(lines, "\n")), Store: &memory{}, Extensions: newCode()})
				for b.Loop() {
					d, err := e.Start(b.Context(), engine.StartOptions{})
					check(b, err)
					_, err = d.Advance(b.Context())
					check(b, err)
					equal(b, "completed", len(d.Record().Completed), size)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/step")
			})
		}
	}
}
