package jsbridge

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// A load that depended on the project's files alone is cached in two entries:
// what it exported and printed, which is all that validate needs, and its heap.
// A project has one slot, so editing it does not grow the cache.
const (
	loadEntries  = "load"
	imageEntries = "image"
)

type cachedLoad struct {
	Exports          exports
	Log              string
	Answers          map[broker.Question]string
	RefusedVariables [][]policy.Effect
	ClockReadAt      time.Time `json:",omitzero"`
}

// maxClockAge is how long a load lasts in which a package read the clock.
const maxClockAge = time.Hour

// findSlot returns the part of the cache for just these files, this policy and this binary.
func (x *Extensions) findSlot() cache.Dir {
	if x.options.Cache == "" || x.project.Broker.Rehearsing() || buildID() == "" {
		return ""
	}
	var paths, declared []string
	for _, entry := range x.project.Files() {
		paths, declared = append(paths, entry.Module.Path), append(declared, entry.Declared)
	}
	return cache.Dir(x.options.Cache).Slot(cache.Key(paths...), cache.Key(buildID(), x.project.Graph.Key(), cache.Key(declared...), fmt.Sprint(len(x.project.Entries), x.project.IsProvider, x.options.Limits),
		x.project.TrustRoot, x.project.Broker.PolicyHash()))
}

// prepareToRun comes before any of the project's code.
func (x *Extensions) prepareToRun() error {
	x.slot().Occupy()
	if x.project.Confiner == nil {
		return nil
	}
	return x.project.Confiner.BeforeRunning(string(x.slot()))
}

// buildID tells this binary from others by its first pages, where the linker
// puts a hash of all that it was built from. It is empty if they cannot be read.
var buildID = sync.OnceValue(func() string {
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	start := make([]byte, 32<<10)
	if _, err := io.ReadFull(file, start); err != nil {
		return ""
	}
	return cache.Key(string(start))
})

// recall takes the load from the cache, and reports whether it was there.
func (x *Extensions) recall(ctx context.Context) bool {
	read := func(entry string) []byte {
		data, _ := x.slot().Get("", entry)
		return data
	}
	var load cachedLoad
	if json.Unmarshal(read(loadEntries), &load) != nil {
		return false
	}
	if age := time.Since(load.ClockReadAt); !load.ClockReadAt.IsZero() && (age < 0 || age > maxClockAge) {
		return false
	}
	for question, answer := range load.Answers {
		if x.project.Broker.Answer(question) != answer {
			return false
		}
	}
	for _, refusals := range load.RefusedVariables {
		if !x.refuseAgain(ctx, refusals) {
			return false
		}
	}
	x.exports = load.Exports
	x.image = sync.OnceValue(func() *sandbox.Image {
		image, _ := sandbox.ParseImage(read(imageEntries))
		return image
	})
	for line := range strings.Lines(load.Log) {
		x.options.Log(strings.TrimSuffix(line, "\n"))
	}
	return true
}

// refuseAgain asks for the variables that a file was refused, so that a cached load
// leaves the same notices and record. It reports whether that went as it did before.
func (x *Extensions) refuseAgain(ctx context.Context, refusals []policy.Effect) bool {
	scope := x.project.Broker.Begin(ctx, broker.Attempt{})
	for _, refusal := range refusals {
		scope.From(func() string { return refusal.Caller }).Getenv(refusal.Target)
	}
	summary := scope.End()
	return summary.Failure == nil && !slices.ContainsFunc(summary.Effects, revealsWorld)
}

func (x *Extensions) remember(image *sandbox.Image, g *guest) {
	if x.slot() == "" {
		return
	}
	cached := cachedLoad{Exports: x.exports, Log: string(g.loadLog), Answers: g.answers, RefusedVariables: g.refusedVariables}
	if g.clockReads > 0 {
		cached.ClockReadAt = time.Now()
	}
	load, err := json.Marshal(cached)
	if err != nil {
		return
	}
	if heap, err := image.AppendBinary(nil); err == nil {
		x.slot().Put("", imageEntries, heap)
		x.slot().Put("", loadEntries, load)
	}
}
