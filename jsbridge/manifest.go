package jsbridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/adapters"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/manifest"
	"github.com/palisade-dev/palisade/sandbox"
)

// factory is a manifest entry that each guest builds for itself, after its
// restore. So no image holds a config, and no two runs share an instance.
type factory struct {
	manifest.Entry
	path string
}

// applyManifest adds the manifest's entries to what the files export, in Realm's order and words.
func (x *Extensions) applyManifest(ctx context.Context) error {
	m := x.project.Manifest
	if m == nil {
		return nil
	}
	paths := map[string]string{}
	for _, file := range x.project.Factories {
		paths[file.Declared] = file.Module.Path
	}
	for _, entry := range m.Entries {
		built := &thing{Type: "object"}
		var err error
		if entry.File == "" {
			written := adapters.Adapter{Catalog: entry.Use, Config: entry.Config}
			if err := written.Check(); err != nil {
				return m.Errorf(entry, "constructing %s (use: %s) failed: %v", entry.Site(), entry.Use, err)
			}
			built.Methods, built.RetryAfter = written.Methods(), written.RetryAfter()
			built.builtin = &adapters.Adapter{Catalog: entry.Use, Config: x.config(entry)}
		} else if built, err = x.tryFactory(ctx, factory{entry, paths[entry.Use]}); err != nil {
			return err
		} else if built == nil {
			continue
		}
		k := kind(entry.Kind)
		built.Name, built.DeclaredBy = entry.Name, m.Path+"#"+entry.Site()
		if err := built.checkShape(k); err != nil {
			return err
		}
		if earlier := x.exports.find(k, entry.Name); earlier != nil {
			return fmt.Errorf("Extension %s '%s' is declared by both '%s' and the deployment manifest '%s' — "+
				"manifest entries and code-module exports share one namespace; names must be unique.", k, entry.Name, earlier.DeclaredBy, m.Path)
		}
		if k == kindAdapter && entry.Name == adapters.Filesystem {
			x.options.Notice("[realm] manifest adapter 'filesystem' overrides the built-in adapter 'filesystem'.")
		}
		x.exports.put(k, built)
	}
	return nil
}

func (x *Extensions) config(entry manifest.Entry) jsonv.Value {
	if x.live.tape != nil {
		return entry.Fill(x.live.tape.secrets())
	}
	return x.project.Config(entry)
}

// tryFactory checks a factory and runs it in the spare guest. It returns nil for an entry that is skipped.
func (x *Extensions) tryFactory(ctx context.Context, f factory) (built *thing, err error) {
	m, types := x.project.Manifest, x.exports.FactoryFiles[f.path]
	switch found, exported := types[f.Export]; {
	case !exported:
		missing := "export '" + f.Export + "'"
		if f.Export == "default" {
			missing = "default export"
		}
		return nil, m.Errorf(f.Entry, "%s — module '%s' has no %s. Available exports: %s.",
			f.Site(), f.Use, missing, strings.Join(slices.Sorted(maps.Keys(types)), ", "))
	case found != "function":
		return nil, m.Errorf(f.Entry, "%s — '%s' must export a FACTORY (ctx: { id, config }) => instance; got %s.", f.Site(), f.Use, found)
	}
	if x.spare == nil {
		if x.spare, err = x.plainGuest(ctx, x.live); err != nil {
			return nil, err
		}
	}
	built, err = x.spare.build(ctx, f, broker.Attempt{})
	if thrown, ok := errors.AsType[*factoryError](err); ok && thrown.threw && x.project.HasSentinels() && x.live.tape == nil {
		x.options.Notice("⚠ " + thrown.message + " (sentinel mode — entry skipped)")
		return nil, nil
	}
	x.factories = append(x.factories, f)
	return built, err
}

// factoryError is a factory's failure, with secrets masked.
type factoryError struct {
	message string
	line    int
	threw   bool // and did not pass a limit, say
}

func (e *factoryError) Error() string { return fmt.Sprintf("%s (line %d)", e.message, e.line) }

// build calls a factory, as a part of loading.
func (g *guest) build(ctx context.Context, f factory, attempt broker.Attempt) (*thing, error) {
	t := &task{ctx: ctx, isLoad: true, attempt: attempt}
	err := g.run(t, "build", kind(f.Kind).key(), f.Name, f.path, f.Export, sandbox.JSON(g.config(f.Entry).String()))
	g.loadLog = nil
	var built thing
	if err == nil {
		err = json.Unmarshal([]byte(t.output), &built)
	}
	if err != nil {
		return nil, &factoryError{
			message: fmt.Sprintf("Deployment manifest '%s': constructing %s (use: %s) failed: %s", g.project.Manifest.Path, f.Site(), f.Use, g.project.Redact(err.Error())),
			line:    f.Line, threw: errors.As(err, new(*thrownError)),
		}
	}
	return &built, nil
}

// findAdapter returns what answers to a name: the project's own, or else a built-in.
func (x *Extensions) findAdapter(name string) *thing {
	found := x.exports.find(kindAdapter, name)
	if found == nil && name == adapters.Filesystem {
		return &thing{Name: name, Methods: adapters.Methods, builtin: &adapters.Adapter{Catalog: name, Config: jsonv.Object()}}
	}
	return found
}
