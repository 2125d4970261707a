package mcpserver

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
)

// maxUnused bounds the loaded code that no call and no kept driver is using.
const maxUnused = 32

// code is a plan's loaded code, or its loading.
type code struct {
	key     codeKey
	ready   chan struct{}
	engine  *engine.Engine
	release func()
	err     error

	users int
	place *list.Element // in library.unused, if there are no users
}

type codeKey struct {
	hash, snapshots string
	recorded        bool
}

// library lends out loaded code.
type library struct {
	config *Config
	mu     sync.Mutex
	loaded map[codeKey]*code
	unused list.List // longest unused first
}

// borrow returns a plan's engine with its code. Calls that need it at once share
// one load, and a failure is not remembered. Run is nil for a new run.
func (l *library) borrow(ctx context.Context, p *plan, run *record.Run) (loaded *engine.Engine, giveBack func(), err error) {
	if p.byAssistant() || run != nil && run.Terminal && len(run.OwedFinalizers()) == 0 {
		return p.bare, func() {}, nil
	}
	key := codeKey{hash: p.hash, recorded: run != nil && run.Recorded}
	if l.config.Pinned && run != nil {
		for _, entry := range p.Context {
			key.snapshots += run.ContextSnapshots[entry.Name].ContentHash + " "
		}
	}
	l.mu.Lock()
	entry, begun := l.loaded[key]
	if !begun {
		entry = &code{key: key, ready: make(chan struct{}), err: errors.New("loading was cut short")}
		l.loaded[key] = entry
	} else if entry.users == 0 {
		l.unused.Remove(entry.place)
	}
	entry.users++
	l.mu.Unlock()
	if !begun {
		l.load(ctx, entry, p, run)
	}
	<-entry.ready
	if entry.err != nil {
		return nil, nil, refuse("ENGINE_EXTENSIONS_LOAD_FAILED", engine.ActionReportToUser, "%v", entry.err)
	}
	return entry.engine, func() { l.giveBack(entry) }, nil
}

func (l *library) load(ctx context.Context, entry *code, p *plan, run *record.Run) {
	defer func() {
		if entry.err != nil {
			l.config.Log(fmt.Sprintf("Workflow '%s': %v", p.ID, entry.err))
			l.mu.Lock()
			delete(l.loaded, entry.key)
			l.mu.Unlock()
		}
		close(entry.ready)
	}()
	entry.engine, entry.release, entry.err = l.config.Load(ctx, p.text, run)
}

func (l *library) giveBack(entry *code) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry.users--; entry.users == 0 {
		entry.place = l.unused.PushBack(entry)
		l.trim(maxUnused)
	}
}

func (l *library) trim(size int) {
	for l.unused.Len() > size {
		oldest, _ := l.unused.Remove(l.unused.Front()).(*code)
		delete(l.loaded, oldest.key)
		oldest.release()
	}
}

// close must follow the last giveBack.
func (l *library) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trim(0)
}
