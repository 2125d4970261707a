package jsbridge

import (
	"cmp"
	"container/heap"
	"math"
	"strconv"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const maxTimers = 10_000

type timer struct {
	id       int
	due      time.Time
	delay    time.Duration
	interval time.Duration // zero unless it repeats
	fromLoad bool          // such a timer outlives attempts
	position int
	// Kept in a rehearsal.
	cause []broker.Frame
	depth int
}

// timers is a heap of the live timers, soonest first.
type timers struct {
	live []*timer
	byID map[int]*timer
}

func (q *timers) Len() int { return len(q.live) }

func (q *timers) Less(i, j int) bool {
	a, b := q.live[i], q.live[j]
	return cmp.Or(a.due.Compare(b.due), a.id-b.id) < 0
}

func (q *timers) Swap(i, j int) {
	q.live[i], q.live[j] = q.live[j], q.live[i]
	q.live[i].position, q.live[j].position = i, j
}

func (q *timers) Push(item any) {
	t := item.(*timer)
	if q.byID == nil {
		q.byID = map[int]*timer{}
	}
	t.position, q.byID[t.id], q.live = len(q.live), t, append(q.live, t)
}

func (q *timers) Pop() any {
	last := len(q.live) - 1
	t := q.live[last]
	q.live = q.live[:last]
	delete(q.byID, t.id)
	return t
}

func (q *timers) next() *timer {
	if len(q.live) == 0 {
		return nil
	}
	return q.live[0]
}

func (g *guest) startTimer(args op.Args) (sandbox.Value, error) {
	if len(g.timers.live) >= maxTimers {
		return nil, &policy.LimitError{Limit: "pending timers", Value: strconv.Itoa(maxTimers)}
	}
	delay := time.Duration(max(0, min(args.Int(0), math.MaxInt32))) * time.Millisecond
	t := &timer{id: g.nextID(), due: g.world.Now().Add(delay), delay: delay, fromLoad: g.task.isLoad}
	if args.Bool(1) {
		t.interval = max(delay, time.Millisecond)
	}
	if g.rehearsing() {
		t.cause, t.depth = g.stackFrames(importSite{}), g.task.depth+1
	}
	heap.Push(&g.timers, t)
	return t.id, nil
}

func (g *guest) stopTimer(args op.Args) (sandbox.Value, error) {
	if t := g.timers.byID[args.Int(0)]; t != nil {
		heap.Remove(&g.timers, t.position)
	}
	return nil, nil
}

func (g *guest) fire(t *timer) error {
	if g.rehearsing() {
		g.task.cause, g.task.depth = t.cause, t.depth
		if err := g.checkPatience(); err != nil {
			return err
		}
		t.depth++
	}
	if t.interval == 0 {
		heap.Remove(&g.timers, t.position)
	} else {
		t.due = g.world.Now().Add(t.interval)
		heap.Fix(&g.timers, t.position)
	}
	g.noteTurn(record.Turn{Timer: t.id, DelayMillis: t.delay.Milliseconds()})
	return g.turn("wake", t.id)
}

// dropAttempt cancels the timers that an attempt left, and returns their IDs.
func (q *timers) dropAttempt() (dropped []int) {
	for id, t := range q.byID {
		if !t.fromLoad {
			heap.Remove(q, t.position)
			dropped = append(dropped, id)
		}
	}
	return dropped
}

func (g *guest) isDue(t *timer) bool { return t != nil && !t.due.After(g.world.Now()) }
