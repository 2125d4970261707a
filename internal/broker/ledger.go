package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// The limits on the record of one attempt or load.
const (
	maxRows      = 50_000
	maxRowBytes  = 16 * policy.MiB
	maxFieldSize = 2 * policy.KiB
)

// ledger is what all views of a Scope share.
type ledger struct {
	owner    *Broker
	ctx      context.Context
	attempt  Attempt
	usage    usage
	imported sync.Map // the paths that Import has admitted

	mu      sync.Mutex
	id      string
	rows    []*row
	folded  map[likeness]*row
	bytes   policy.Size
	failure error
	ended   bool
}

// row is one line of the record: an effect, or the sum of like ones.
type row struct {
	policy.Effect
	number   int
	stale    bool // the log lacks its latest state
	unlogged bool // the log did not take its first line, so it gets no result
}

// likeness is what effects that fold into one row have in common.
type likeness struct{ kind, target, method, outcome, reason, caller, hash string }

func likenessOf(e policy.Effect) likeness {
	return likeness{e.Kind, e.Target, e.Method, e.Outcome, e.Reason, e.Caller, e.Hash}
}

// changesWorld reports whether an effect is a write, a request or the like.
// Each has a row of its own, and is on disk in the log before it is made.
func changesWorld(e policy.Effect) bool {
	return e.Outcome != policy.Denied && (e.Kind == policy.KindWrite || e.Kind == policy.KindNet || e.Kind == policy.KindRun)
}

// entry is an admitted effect's place on the record.
type entry struct {
	*ledger
	effect policy.Effect
	row    *row
}

// enter puts an effect on the record and in the log. Its error is a
// *policy.LimitError if the record is full, and otherwise the log's.
func (l *ledger) enter(effect policy.Effect) (*entry, error) {
	effect = l.owner.forRecord(effect)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return nil, context.Canceled
	}
	if l.folded[likenessOf(effect)] == nil {
		if full := l.full(); full != nil {
			l.failure = full
			return nil, full
		}
	}
	e := &entry{ledger: l, effect: effect}
	rows := len(l.rows)
	if e.row = l.count(effect, !changesWorld(effect)); len(l.rows) == rows && !e.row.unlogged {
		return e, nil
	}
	err := l.owner.config.Log.Append(l.line(effectlog.Decided, e.row))
	e.row.stale, e.row.unlogged = changesWorld(effect), err != nil
	return e, err
}

func (l *ledger) full() error {
	switch {
	case len(l.rows) >= maxRows:
		return tooManyEffects()
	case l.bytes >= maxRowBytes:
		return &policy.LimitError{Limit: "effect record size", Value: maxRowBytes.String()}
	}
	return nil
}

func tooManyEffects() error {
	return &policy.LimitError{Limit: "effect count", Value: strconv.Itoa(maxRows)}
}

// count adds an effect to the row of its like, if it may fold, or else to a new one.
func (l *ledger) count(effect policy.Effect, fold bool) *row {
	key := likenessOf(effect)
	if r := l.folded[key]; fold && r != nil {
		r.add(effect, 1)
		return r
	}
	r := &row{Effect: effect, number: len(l.rows) + 1, stale: true}
	r.Count, l.rows = 1, append(l.rows, r)
	l.bytes += policy.Size(len(effect.Target) + len(effect.Method) + len(effect.Reason) + len(effect.Caller))
	if fold {
		if l.folded == nil {
			l.folded = map[likeness]*row{}
		}
		l.folded[key] = r
	}
	return r
}

func (r *row) add(effect policy.Effect, times int) {
	r.Count += times
	r.BytesSent += int64(times) * effect.BytesSent
	r.BytesReceived += int64(times) * effect.BytesReceived
	r.stale = true
}

// update records how an effect went: its sizes, its status, or its failure.
func (e *entry) update(change func(*policy.Effect)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended {
		return
	}
	before := e.effect
	change(&e.effect)
	key := likenessOf(before)
	if likenessOf(e.effect) != key {
		e.effect = e.owner.forRecord(e.effect)
		e.bytes += policy.Size(max(0, len(e.effect.Reason)-len(before.Reason)))
	}
	if e.effect.Outcome == policy.Denied && before.Outcome != policy.Denied {
		e.noteRefusal(e.effect)
	}
	if e.folded[key] == e.row {
		e.refold(before)
		return
	}
	first := before.BytesSent+before.BytesReceived == 0
	e.row.Effect, e.row.stale = e.effect, true
	e.row.Count = 1
	// Counts of a body's bytes, which come often, wait for the end of the attempt.
	if first && e.effect.BytesSent+e.effect.BytesReceived > 0 || before.Outcome != e.effect.Outcome || before.Status != e.effect.Status {
		e.logResults(e.row)
	}
}

// finish records how an operation failed, if it did, and returns err.
func (e *entry) finish(err error) error {
	if err != nil {
		reason := err.Error()
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			reason = errno.Error()
		}
		e.update(func(effect *policy.Effect) { effect.Outcome, effect.Reason = policy.Failed, reason })
	}
	return err
}

func (e *entry) addBytes(sent, received int) {
	e.update(func(effect *policy.Effect) {
		effect.BytesSent += int64(sent)
		effect.BytesReceived += int64(received)
	})
}

// refold moves a changed effect to the row of its new like. A row that it had to
// itself moves with it, so that the log's two lines about it share an ID.
func (e *entry) refold(before policy.Effect) {
	r, key := e.row, likenessOf(e.effect)
	if r.Count == 1 && e.folded[key] == nil {
		delete(e.folded, likenessOf(before))
		r.Effect, r.stale, e.folded[key] = e.effect, true, r
		r.Count = 1
		return
	}
	r.add(before, -1)
	e.row = e.count(e.effect, true)
}

func (l *ledger) logResults(rows ...*row) {
	var lines []effectlog.Line
	for _, r := range rows {
		if r.stale && !r.unlogged && r.Count > 0 {
			lines, r.stale = append(lines, l.line(effectlog.Result, r)), false
		}
	}
	_ = l.owner.config.Log.Append(lines...) // the effects are made, and the record has them
}

func (l *ledger) line(event string, r *row) effectlog.Line {
	if l.id == "" {
		l.id = rand.Text()[:12]
	}
	return effectlog.Line{
		At: time.Now().UTC(), Event: event, ID: l.id + "-" + strconv.Itoa(r.number), Project: l.owner.config.Project,
		RunID: l.attempt.RunID, Step: l.attempt.Step, PolicyHash: l.owner.PolicyHash(), Effect: r.recorded(),
	}
}

func (r *row) recorded() policy.Effect {
	effect := r.Effect
	if effect.Count == 1 {
		effect.Count = 0
	}
	return effect
}

// close ends the ledger, and reports whether it was still open.
func (l *ledger) close() (Summary, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasOpen := !l.ended
	l.ended = true
	l.logResults(l.rows...)
	summary := Summary{Failure: l.failure}
	for _, r := range l.rows {
		if r.Count > 0 {
			summary.Effects = append(summary.Effects, r.recorded())
		}
	}
	return summary, wasOpen
}

// forRecord takes secrets out of an effect's texts, and then bounds them.
func (b *Broker) forRecord(effect policy.Effect) policy.Effect {
	var masks *scrubber
	if set := b.secrets.current(); set != nil {
		masks = set.forEffects()
	}
	for _, text := range []*string{&effect.Target, &effect.Method, &effect.Reason, &effect.Caller} {
		*text = bounded(masks.text(*text))
	}
	if effect.Kind == policy.KindNet {
		effect.Method = strings.ToUpper(effect.Method)
	}
	effect.Secrets = slices.Clone(effect.Secrets)
	return effect
}

// bounded cuts the middle out of a long text, since a refusal ends with its flag.
func bounded(text string) string {
	const half = int(maxFieldSize/2) - len("…")
	if len(text) > int(maxFieldSize) {
		return strings.ToValidUTF8(text[:half]+"…"+text[len(text)-half:], "")
	}
	return text
}
