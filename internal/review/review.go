// Package review joins what a project declares, what its code can reach and what
// it was seen to do, and judges the whole. It grants nothing and makes no real effect.
package review

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/palisade-dev/palisade/internal/fixture"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/review/observe"
	"github.com/palisade-dev/palisade/internal/review/reach"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Options say what to review, and what to hold it against.
type Options struct {
	Path      string // the workflow or extension file
	Extension bool   // Path is an extension file
	Fixtures  string // a folder, or empty
	// Loader gives the root, the limits, the reserved files and the confiner. Nothing else of it is used.
	Loader loader.Options
	// Policy, if not nil, is compared with what the project needs.
	Policy   *policy.Policy
	Waivers  map[string]string
	Baseline string // a JSON report or an older copy of the project, or empty
	// FailOn is the least severity that fails the review. If it is empty, no finding does.
	FailOn facts.Severity
}

// Run reviews a project. Code that cannot be loaded is an error, unless what it
// tried on the way already fails the review with a high finding.
func Run(ctx context.Context, opts Options) (*facts.Report, error) {
	if opts.Loader.Confiner != nil && opts.Baseline != "" {
		opts.Loader.Confiner = withBaseline{opts.Loader.Confiner, opts}
	}
	j, err := examine(ctx, opts)
	if err != nil {
		return nil, err
	}
	r := j.report
	if opts.Policy != nil {
		if r.Policy, err = j.checkPolicy(*opts.Policy); err != nil {
			return nil, err
		}
	}
	if opts.Baseline != "" {
		old, err := j.subject.baseline(ctx, opts)
		if err != nil {
			return nil, fmt.Errorf("The baseline '%s' cannot be used: %w", opts.Baseline, err)
		}
		r.Change = compare(old, r)
	}
	r.Verdict = verdict(r, opts.FailOn)
	if err := unloaded(r); err != nil && (!r.Verdict.Failed || count(r.Findings, facts.High) == 0) {
		return nil, err
	}
	return r, nil
}

// unloaded returns an error if the code could not be run at all.
func unloaded(r *facts.Report) error {
	if o := r.Observed; o.LoadError != "" && !o.LoadThrew && len(o.Limits) == 0 {
		return errors.New("The project's code cannot be loaded: " + o.LoadError)
	}
	return nil
}

// examine gathers a project's facts and judges them.
func examine(ctx context.Context, opts Options) (*judge, error) {
	open := loader.Open
	if opts.Extension {
		open = loader.OpenExtension
	}
	project, err := open(opts.Path, loader.Options{Root: opts.Loader.Root, Limits: opts.Loader.Limits, Reserved: opts.Loader.Reserved, Confiner: opts.Loader.Confiner, Offline: true})
	if err != nil {
		return nil, err
	}
	if project.HasCode() {
		jsbridge.Warm()
	}
	s, err := newSubject(project, opts.Path)
	if err != nil {
		return nil, err
	}
	r := &facts.Report{Version: facts.Version, Project: s.describe()}
	unread := project.LoadCode(ctx)
	s.declare(r)
	if unread != nil {
		r.Observed = s.notRead(unread)
	} else if err := s.study(ctx, r, opts); err != nil {
		return nil, err
	}
	r.NotExercised = slices.Concat(r.Observed.NotExercised, r.Reachable.Unparsed, r.NotExercised)
	for _, failed := range r.Reachable.FailedImports {
		// Packages look for optional peers as a matter of course.
		if dir, _ := modules.PackageOf(failed.Location.File); dir == "" || failed.Code == "ERR_ACCESS_DENIED" {
			r.NotExercised = append(r.NotExercised, facts.Gap{What: "import " + failed.Specifier, Reason: failed.Code + where(failed.Location)})
		}
	}
	return s.judge(r, opts.Waivers), context.Cause(ctx)
}

func (s *subject) declare(r *facts.Report) {
	if s.Workflow != nil {
		s.declareWorkflow(r)
		s.declareManifest(r)
	}
	s.inventory(r)
	for _, server := range r.Declared.ToolServers {
		r.NotExercised = append(r.NotExercised, facts.Gap{What: "tool server " + server.Name, Reason: "a review never starts one"})
	}
	for _, step := range r.Steps {
		if len(step.Tools) > 0 {
			r.NotExercised = append(r.NotExercised, facts.Gap{What: "step " + step.Name, Reason: "no model is asked, so its use of tools is unknown"})
		}
	}
	// The pin covers the text of context files, and a review reads none that needs a grant.
	if slices.ContainsFunc(r.Declared.ContextFiles, func(file facts.ContextFile) bool { return file.Outside }) {
		r.NotExercised = append(r.NotExercised, facts.Gap{What: "the pin", Reason: "a context file needs a grant; give that grant to 'realm hash'"})
	} else if s.Graph != nil || !s.HasCode() {
		r.Project.Pin, _ = s.Hash() // it fails only for a manifest that has already failed the load
	}
}

// study analyses the code and runs it, at the same time.
func (s *subject) study(ctx context.Context, r *facts.Report, opts Options) error {
	var suite fixture.Suite
	if opts.Fixtures != "" {
		if s.Workflow == nil {
			return errors.New("Fixtures need a workflow, and an extension file alone has none.")
		}
		var err error
		if suite, err = fixture.Load(opts.Fixtures, s.Project); err != nil {
			return fmt.Errorf("The fixtures cannot be used: %w", err)
		}
	}
	for _, folder := range suite.Unread {
		r.NotExercised = append(r.NotExercised, facts.Gap{What: "fixtures in " + filepath.Base(folder), Reason: "-f does not look into subfolders"})
	}
	var analysis sync.WaitGroup
	var unanalysed, unobserved error
	analysis.Go(func() { r.Reachable, unanalysed = reach.Analyse(ctx, s.Project) })
	r.Observed, unobserved = observe.Run(ctx, s.Project, observe.Options{Fixtures: suite.Fixtures, Limits: opts.Loader.Limits})
	analysis.Wait()
	return errors.Join(unanalysed, unobserved)
}

// notRead is all that can be observed of code that could not be read.
func (s *subject) notRead(err error) facts.Observed {
	message := s.portable(s.ExplainRoot(err).Error())
	o := facts.Observed{LoadError: message, NotExercised: []facts.Gap{{What: "all code", Reason: "it could not be read"}}}
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		o.Limits = []facts.LimitHit{{Limit: limit.Limit, Message: message, Origin: facts.Origin{Phase: facts.Load}}}
	}
	return o
}
