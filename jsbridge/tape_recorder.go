package jsbridge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxRecording = 64 * policy.MiB // of one attempt, with the load before it
	entrySize    = 64              // what any entry counts for, beside its content
	// elapsedStep coarsens performance.now, so that a busy wait leaves few readings.
	elapsedStep = 100 * time.Microsecond
	// seamSize is how much of two pieces of a stream is searched for a secret that lies across them.
	seamSize = 16 << 10
)

// recorder implements tape. Only the guest's goroutine uses it.
type recorder struct {
	record.Tape
	project *loader.Project
	loaded  *record.Tape // until an attempt takes it
	size    policy.Size
	lost    string

	mask        func(string) string
	credentials []string // the values of variables that are masked
	maskedNames []string

	streams map[int]string    // by work, what it reads from
	tails   map[string]string // by stream, how its last piece ended
}

func newRecorder(project *loader.Project) *recorder {
	r := &recorder{project: project, mask: project.Broker.Masker(), streams: map[int]string{}, tails: map[string]string{}}
	for name, text := range r.secrets() {
		if r.isRevealed(text) {
			r.maskedNames = append(r.maskedNames, name)
		}
	}
	slices.Sort(r.maskedNames)
	return r
}

func (r *recorder) secrets() map[string]string { return r.project.Secrets() }

func (r *recorder) isRevealed(text string) bool {
	return text != "" && r.project.Broker.FindPlaceholder([]byte(text)) == nil
}

// endLoad sets aside all that has been recorded, as a load.
func (r *recorder) endLoad() {
	load := r.Tape
	r.loaded, r.Tape, load.Secrets = &load, record.Tape{}, r.secrets()
	for name, text := range load.Secrets {
		if r.isRevealed(text) {
			load.Secrets[name] = masked
		}
	}
}

func (r *recorder) fits(size int) bool {
	if r.size += policy.Size(size); r.size > maxRecording {
		r.lost = cmp.Or(r.lost, "it passed the limit of "+maxRecording.String())
	}
	return r.lost == ""
}

func (r *recorder) read(readings *[]record.Reading, value int64) {
	if last := len(*readings) - 1; last >= 0 && (*readings)[last][0] == value {
		(*readings)[last][1]++
	} else if r.fits(entrySize) {
		*readings = append(*readings, record.Reading{value, 1})
	}
}

func (r *recorder) now(actual time.Time) time.Time {
	r.read(&r.Clock, actual.UnixMilli())
	return time.UnixMilli(actual.UnixMilli())
}

func (r *recorder) elapsed(actual time.Duration) time.Duration {
	actual = actual.Truncate(elapsedStep)
	r.read(&r.Elapsed, actual.Microseconds())
	return actual
}

func (r *recorder) random(world engine.World, p []byte) {
	if world.Random(p); r.fits(len(p)) {
		r.Random = append(r.Random, p...)
	}
}

func (r *recorder) zone(g *guest) *time.Location {
	if r.Zone == "" {
		r.Zone = "UTC" // the operation asks for the zone again
		if name, err := operations()["intl.zone"](g, nil); err == nil {
			r.Zone = fmt.Sprint(name)
		}
	}
	return g.world.Zone()
}

// perform makes an operation that a player will not, so the bytes that it draws are not kept.
func (r *recorder) perform(g *guest, name string, args op.Args) (sandbox.Value, error) {
	drawn := len(r.Random)
	value, err := g.operate(name, args)
	r.Random = r.Random[:drawn]
	return value, err
}

func (r *recorder) effect(g *guest, name string, args op.Args) (sandbox.Value, error) {
	call := record.Call{Operation: name, Request: requestOf(name, args, r.mask)}
	g.inEffect = true
	value, err := r.perform(g, name, args)
	g.inEffect = false
	kept := value
	if text, isSet := value.(string); isSet && name == "system.getenv" {
		kept = r.keptVariable(args.String(0), text)
	}
	stream := ""
	if name == "fetch.read" || name == "disk.read" {
		stream = fmt.Sprint(name, args.Int(0))
	}
	if id, isID := value.(int); isID && err == nil && g.task.background.running[id] != nil {
		call.Work, call.Awaited, r.streams[id] = id, g.task.background.running[id].isRequest, stream
	} else {
		call.Result = r.result(stream, kept, err)
	}
	if r.fits(entrySize + len(call.Request.String())) {
		r.Calls = append(r.Calls, call)
	}
	return value, err
}

func (r *recorder) compute(g *guest, name string, args op.Args) (sandbox.Value, error) {
	request := jsonv.String(requestOf(name, args, r.mask).Hash()) // the arguments hold keys
	value, err := r.perform(g, name, args)
	if result := r.result("", value, err); r.fits(2 * entrySize) {
		r.Computed = append(r.Computed, record.Call{Operation: name, Request: request, Result: result})
	}
	return value, err
}

// deliver finishes work, and notes what the guest will get.
func (r *recorder) deliver(g *guest, w *work) {
	g.inEffect = true
	g.finish(w)
	g.inEffect = false
	err := w.err
	if err != nil {
		err = forGuest(err)
	}
	g.noteTurn(record.Turn{Work: w.id, Result: r.result(r.streams[w.id], w.value, err)})
	delete(r.streams, w.id)
}

// keptVariable returns what is recorded of a variable. A credential is masked wherever it shows from now on.
func (r *recorder) keptVariable(name, value string) string {
	const shortest = 8 // masking a word such as "true" everywhere would spoil the rest
	_, address, isURL := strings.Cut(value, "://")
	authority, _, _ := strings.Cut(address, "/")
	isCredential := isURL && strings.Contains(authority, "@") || slices.ContainsFunc(
		[]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH", "COOKIE", "PRIVATE", "WEBHOOK"},
		func(word string) bool { return strings.Contains(strings.ToUpper(name), word) })
	if !isCredential || value == "" {
		return value
	}
	if !slices.Contains(r.maskedNames, name) {
		if r.maskedNames = append(r.maskedNames, name); len(value) >= shortest {
			r.credentials = append(r.credentials, value)
			r.mask = r.project.Broker.Masker(r.credentials...)
		}
	}
	return masked
}

func (r *recorder) result(stream string, value sandbox.Value, err error) (result record.Result) {
	keep := func(text string) string {
		if !r.fits(len(text)) {
			return ""
		}
		return r.mask(text)
	}
	if throw, ok := errors.AsType[sandbox.Throw](err); ok {
		return record.Result{Throw: keep(string(throw))}
	} else if err != nil {
		return record.Result{Stop: keep(err.Error())}
	}
	switch value := value.(type) {
	case string:
		result.Value = jsonv.String(keep(value))
	case sandbox.JSON:
		result.JSON = keep(string(value))
	case []byte:
		piece := keep(string(value))
		r.checkSeam(stream, piece)
		result.Bytes = append([]byte{}, piece...)
	default:
		result.Value = scalar(value)
	}
	return result
}

func (r *recorder) checkSeam(stream, piece string) {
	if stream == "" || len(r.maskedNames) == 0 {
		return
	}
	tail := r.tails[stream]
	if seam := tail + piece[:min(len(piece), seamSize)]; r.mask(seam) != seam {
		r.lost = cmp.Or(r.lost, "a secret lay across two pieces of a stream, and could not be masked")
	}
	tail += piece[max(0, len(piece)-seamSize):]
	r.tails[stream] = tail[max(0, len(tail)-seamSize):]
}

func (r *recorder) maskJSON(value jsonv.Value) jsonv.Value { return value.Rewrite(r.mask, r.mask) }
