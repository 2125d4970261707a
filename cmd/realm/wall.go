package main

import (
	"fmt"
	"os"
	"os/user"
	"slices"
	"sync"

	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/internal/wall"
	"github.com/palisade-dev/palisade/loader"
)

// confinement walls the process in around one project. It implements loader.Confiner.
type confinement struct {
	app      *app
	mode     wall.Mode
	plan     wall.Plan
	log      *effectlog.Log
	stops    []func() // of the processes that write on its behalf
	narrowed sync.Once
	failure  error
}

// confine has the wall go up when the project of these options is opened. The caller closes the result.
func (a *app) confine(code *codeOptions, alsoRead ...string) (*confinement, error) {
	mode, err := wall.ChosenMode()
	if err != nil {
		return nil, err
	}
	c := &confinement{app: a, mode: mode, log: code.EffectLog, plan: wall.Plan{Read: alsoRead, AnyFile: code.Policy.AllowAll}}
	if !code.Offline {
		c.plan.Hosts, c.plan.AnyHost = code.Policy.Net, code.Policy.AllowAll
	}
	if mode == wall.Off || !a.ownsProcess {
		c.mode = wall.Off
	} else if _, err := wall.ABI(); err == nil {
		code.Confiner = c
	} else if mode == wall.Required {
		return nil, errWallRequired(err)
	} else {
		c.mode = wall.Off
	}
	return c, nil
}

func errWallRequired(cause error) error {
	return fmt.Errorf("%s is 'required', and the process cannot be confined: %w.", wall.Variable, cause)
}

// output returns what writes a file once the wall stands.
func (c *confinement) output(file outfile.File) func(text []byte) error {
	if file.Path == "" || c.mode == wall.Off {
		return file.Write
	} else if file.IsStream() {
		c.plan.Fill = append(c.plan.Fill, file.Path)
		return file.Write
	}
	scribe, err := file.Delegate()
	if err != nil {
		c.failure = fmt.Errorf("no child process starts to write %s: %w", file.Path, err)
		return file.Write
	}
	c.stops = append(c.stops, scribe.Close)
	return scribe.Write
}

func (c *confinement) close() {
	for _, stop := range c.stops {
		stop()
	}
}

func (c *confinement) BeforeReading(reach loader.Reach) error {
	if c.failure == nil {
		c.plan.Read, c.plan.Write, c.plan.Cache = slices.Concat(c.plan.Read, reach.Read), reach.Write, reach.Cache
		_ = os.MkdirAll(reach.Cache, 0o700) // a cache is optional
		c.plan.Log = c.log.Path()
		if _, err := os.UserHomeDir(); err != nil {
			_, _ = user.Current() // which remembers its answer
		}
		c.failure = wall.Raise(c.plan)
	}
	return c.report(c.failure)
}

// BeforeRunning gives up the effect log, and the rest of the cache, where
// code that escaped could plant what other projects would run.
func (c *confinement) BeforeRunning(cache string) error {
	c.narrowed.Do(func() {
		if c.failure != nil || c.plan.AnyFile {
			c.failure = nil // reported already
			return
		}
		stop, err := c.log.Delegate()
		if err == nil {
			c.stops = append(c.stops, stop)
			c.plan.Cache, c.plan.Log = cache, ""
			err = wall.Narrow(c.plan)
		}
		c.failure = c.report(err)
	})
	return c.failure
}

// report takes the failure of a kernel that said it had Landlock.
func (c *confinement) report(err error) error {
	if err != nil && c.mode == wall.Required {
		return errWallRequired(err)
	} else if err != nil {
		c.app.notice(fmt.Sprintf("[realm] The process cannot be confined, so the sandbox stands alone: %v.", err))
	}
	return nil
}
