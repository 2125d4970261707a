package assemble

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Engine completes a config from a project whose code is loaded, and returns its engine.
func Engine(project *loader.Project, config engine.Config) *engine.Engine {
	config.Definition = cmp.Or(config.Definition, project.Workflow)
	config.Identity, config.ReadFile, config.PolicyHash = project.Identity(), project.ReadFile, project.Broker.PolicyHash()
	config.LoadEffects = func() []policy.Effect { return project.Broker.Loaded().Effects }
	return engine.New(config)
}

// NoteLoad tells a stored run what loading its project tried, even if ctx has ended.
func NoteLoad(ctx context.Context, runs engine.Store, runID string, project *loader.Project) error {
	load := record.Load{At: record.At(time.Now()), PolicyHash: project.Broker.PolicyHash(), Effects: project.Broker.Loaded().Effects}
	return engine.NoteLoad(context.WithoutCancel(ctx), runs, runID, load)
}

// WarnOfDrift says so if the project's code differs from the run's last record of it.
func WarnOfDrift(log io.Writer, driver *engine.Driver, project *loader.Project) {
	if recorded := driver.Drift(); recorded != nil {
		safetext.Linef(log, "%s", identity.DriftWarning(recorded, project.Identity()))
	}
}
