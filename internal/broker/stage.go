package broker

import (
	"net/http"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Stage takes the place of the host in a rehearsal, where everything is answered
// and nothing is real. It may be called from several goroutines.
type Stage interface {
	Disk(Site) Disk
	Getenv(site Site, name string) (string, bool)
	// VariableNames is what listing the environment shows.
	VariableNames() []string
	WorkingFolder() string
	// Request hears of a request that the scope's StandIn is about to answer.
	Request(site Site, request *http.Request, body []byte)
	// HoldsSecret reports whether a live run would find a placeholder in data.
	HoldsSecret(data []byte) bool
	// Compute hears of data that is a signing key, or else goes into a hash, a cipher or the like.
	Compute(site Site, data []byte, signs bool)
	// Note hears of all else: imports, what no policy allows, and the kinds below.
	Note(site Site, effect policy.Effect)
}

// The kinds of effect that only a Stage hears of.
const (
	KindLimit       = "limit"
	KindTimer       = "timer"       // one that was not run
	KindUnsupported = "unsupported" // an API that Node has
)

// Site says where code was when it made an effect.
type Site struct {
	Step    string
	Loading bool
	// Late is set once the load or the attempt is over, and the timers that it left are run.
	Late   bool
	Frames []Frame // innermost first
}

// Frame is a line in a file of the project or of a package.
type Frame struct {
	Path string
	Line int
}

// Rehearse puts the broker offline, and stage in place of the host. No scope may be open.
// It returns the project's own files, which are all that a stage may read.
func (b *Broker) Rehearse(stage Stage) *projectfs.FS {
	b.stage, b.config.Offline = stage, true
	return b.files.own
}

// Rehearsing reports whether a Stage answers.
func (b *Broker) Rehearsing() bool { return b.stage != nil }

// At returns a view of the scope whose effects a Stage sees as made at site.
func (s *Scope) At(site Site) *Scope { return &Scope{broker: s.broker, ledger: s.ledger, at: site} }

func (s *Scope) site() Site {
	site := s.at
	site.Step = s.attempt.Step
	return site
}

// Note tells the Stage, if there is one, of something that is not on a live run's record.
func (s *Scope) Note(effect policy.Effect) {
	if stage := s.broker.stage; stage != nil {
		stage.Note(s.site(), effect)
	}
}
