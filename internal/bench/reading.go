package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// benchManyRuns compares the reading commands on a large store and a small one.
func benchManyRuns(b *bench) {
	definition, mix := b.sampleRuns()
	small, large := filepath.Join(b.scratch, "small.bolt"), filepath.Join(b.scratch, "large.bolt")
	inSmall, inLarge := fill(small, 100, definition, mix), fill(large, 100_000, definition, mix)
	compare := func(work, want string, goal target, args func(runID string) []string) {
		s := sideBySide(31,
			b.realm(want, append(args(inSmall), "--store", small)...),
			b.realm(want, append(args(inLarge), "--store", large)...))
		report(b, work, s[1].time, s[0].time, "with 100 runs", goal)
	}
	list := func(flags ...string) func(string) []string {
		return func(string) []string { return append([]string{"run", "list"}, flags...) }
	}
	compare("run list, 100,000 stored runs", "--after=", atMostTimes(2), list())
	compare("  --workflow and --status", "aborted", atMostTimes(2), list("--workflow", "refund", "--status", "aborted"))
	// The small store has two stuck runs, so that is the largest page that both can fill.
	compare("  --stuck, a page of two", "Stuck runs", atMostTimes(2), list("--stuck", "--older-than", "0m", "--limit", "2"))
	compare("  --stuck, a page of 50 against 2", "Stuck runs", 0, list("--stuck", "--older-than", "0m"))
	compare("  --stuck, 2,000 open runs and none stuck", "No stuck runs", 0, list("--stuck"))
	compare("run inspect, 100,000 stored runs", "Evidence", atMostTimes(2), func(id string) []string { return []string{"run", "inspect", id} })
	check(os.Remove(large))
}

// sampleRuns runs the example for real, and returns its definition and 50 runs:
// most completed, some stopped by the guard, and one still open.
func (b *bench) sampleRuns() (definition []byte, mix [][]record.Change) {
	runs := store.NewFile(filepath.Join(b.scratch, "runs.bolt"), store.DefaultPatience)
	defer runs.Close()
	sample := func(flags ...string) []record.Change {
		return must(runs.Changes(context.Background(), b.startRun("examples/refund", flags...), 0))
	}
	mix = slices.Concat(
		slices.Repeat([][]record.Change{sample("--answer", `assess={"risk":"low","amount":20}`)}, 44),
		slices.Repeat([][]record.Change{sample("--answer", `assess={"risk":"high","amount":20}`)}, 5),
		[][]record.Change{sample("--answer", `assess={"risk":"unsure"}`)[:2]})
	return must(runs.Definition(context.Background(), mix[0][0].Facts[0].Created.DefinitionHash)), mix
}

func (b *bench) startRun(project string, flags ...string) (runID string) {
	const label = "Run ID: "
	_, output := run(b.realmCommand(filepath.Join(b.scratch, "cache"), append([]string{"agent", "--workflow", project}, flags...)), label)
	_, rest, _ := strings.Cut(output, label)
	return strings.Fields(rest)[0]
}

// fill stores copies of the runs in mix, spread over the last hours, and returns the ID of the first.
func fill(path string, count int, definition []byte, mix [][]record.Change) (first string) {
	runs := store.NewFile(path, store.DefaultPatience)
	defer runs.Close()
	histories := make([][]record.Change, count)
	for i := range histories {
		changes := slices.Clone(mix[i%len(mix)])
		origin := *changes[0].Facts[0].Created
		origin.ID = uuid.NewString()
		changes[0].Facts = slices.Concat([]record.Fact{{Created: &origin}}, changes[0].Facts[1:])
		for n := range changes {
			changes[n].At = record.At(changes[n].At.Add(time.Duration(i-count) * 100 * time.Millisecond))
		}
		histories[i] = changes
	}
	for batch := range slices.Chunk(histories, store.ParcelRuns) {
		parcel := store.Parcel{Definitions: map[string][]byte{record.HashDefinition(definition): definition}}
		for _, changes := range batch {
			parcel.Runs = append(parcel.Runs, chained(changes))
		}
		must(runs.Load(context.Background(), parcel))
	}
	return histories[0][0].Facts[0].Created.ID
}

func chained(changes []record.Change) store.StoredRun {
	run := store.StoredRun{Summary: must(record.Fold(changes)).Summary(), Head: record.ChainMethod}
	for _, change := range changes {
		text := must(change.Encode())
		run.Head = record.ChainHash(run.Head, text)
		run.Links = append(run.Links, record.Link{Hash: run.Head, Text: string(text)})
	}
	return run
}

// benchLargeRuns checks that ten times the run takes no more than about ten times as long to read.
func benchLargeRuns(b *bench) {
	withResult := func(bytes int) string {
		return b.project(1, fmt.Sprintf(`export default { handlers: { work: { execute: async () =>
  ({ data: { rows: Array.from({ length: %d }, (_, n) => ({ n, text: "x".repeat(80) })) } }) } } };`, bytes/100))
	}
	for _, size := range []struct{ name, tenth, whole string }{
		{"10,000 steps", b.project(1000, smallExtension), b.project(10_000, smallExtension)},
		{"a 10 MB result", withResult(1e6), withResult(10e6)},
	} {
		inspect := func(id string) func() sample { return b.realm("Phase: completed", "run", "inspect", id) }
		export := func(id string) func() sample {
			return func() sample {
				return b.realm("phase: completed", "run", "export", id, "--out", must(os.MkdirTemp(b.scratch, "export-")))()
			}
		}
		tenth, whole := b.startRun(size.tenth), b.startRun(size.whole)
		s := sideBySide(3, inspect(tenth), inspect(whole), export(tenth), export(whole))
		report(b, "run inspect, "+size.name, s[1].time, s[0].time, "a tenth of it", atMostTimes(15))
		report(b, "run export, "+size.name, s[3].time, s[2].time, "a tenth of it", atMostTimes(15))
	}
}
