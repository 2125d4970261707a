package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

const deeperCheck = "'realm store check' reads all of it."

func (e *exam) store(ctx context.Context) {
	switch runs := e.Store.(type) {
	case nil:
		e.found(Problem, e.StoreErr.Error(), "Correct --store or REALM_STORE.")
	case *postgres.Store:
		e.database(ctx, runs)
	default:
		e.storeFile(ctx, runs)
	}
}

func (e *exam) storeFile(ctx context.Context, runs store.Store) {
	path := runs.String()
	if _, err := runs.List(ctx, store.Query{Limit: 1}); err != nil {
		e.found(Problem, err.Error(), "Do as that says, or name another store with --store.")
		return
	}
	if info, err := os.Stat(path); err != nil {
		e.ok("%s does not exist yet. The first write makes it.", path)
	} else {
		e.ok("%s (%s) opens, and has this version's format. %s", path, report.Size(info.Size()), deeperCheck)
	}
	const otherwise = "or name another store with --store"
	if !slices.ContainsFunc(store.Files(path), func(file string) bool { return !e.writable(Problem, file, otherwise) }) {
		e.room(Problem, path)
	}
	e.guarded(path)
	e.private(path)
}

func (e *exam) database(ctx context.Context, runs *postgres.Store) {
	health, err := runs.Health(ctx)
	switch {
	case err != nil:
		e.found(Problem, err.Error(), "Check the URL, the password, and that the server runs and lets this host in.")
		return
	case health.Version == 0:
		e.ok("%s answers, and has no tables yet. The first use makes them.", runs)
	default:
		e.ok("%s answers, with schema version %d, and takes %s. %s", runs, health.Version, report.Size(health.Size), deeperCheck)
	}
	if health.ReadOnly {
		e.found(Problem, "The server takes no writes.", "Name the primary server, and a role whose transactions are not read-only.")
	} else if !health.MayWrite {
		e.found(Problem, "The role may not make or write the tables.", "Make it the owner of the schema 'realm'.")
	}
}

func (e *exam) log() {
	const otherwise = "or name another file with --effect-log"
	if e.Log == "" {
		e.found(Problem, "It has no place, so every write and request would be refused.", "Name a file with --effect-log.")
		return
	}
	switch info, err := os.Stat(e.Log); {
	case err != nil:
		e.ok("%s does not exist yet. The first effect makes it.", e.Log)
	case !info.Mode().IsRegular():
		e.found(Problem, e.Log+" is not a regular file.", "Move it away, "+otherwise+".")
		return
	case info.Size() >= int64(e.LogLimit)/10*9:
		status := Warning
		if info.Size() >= int64(e.LogLimit) {
			status = Problem
		}
		e.found(status, fmt.Sprintf("%s holds %s. At %s it is full, and effects are refused.", e.Log, report.Size(info.Size()), e.LogLimit),
			"Move it away, or raise --max-effect-log.")
	default:
		e.ok("%s holds %s of at most %s.", e.Log, report.Size(info.Size()), e.LogLimit)
	}
	if e.writable(Problem, e.Log, otherwise) {
		e.room(Problem, e.Log)
	}
	e.guarded(e.Log)
	e.private(e.Log)
}

// A cache that cannot be used only costs time. One that others can write is as good as their code.
func (e *exam) cache() {
	path := string(e.Cache)
	if path == "" {
		e.found(Warning, "There is no cache, so each command loads code afresh.", "Name a folder with REALM_CACHE.")
		return
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		e.found(Warning, path+" is not a folder.", "Name another with REALM_CACHE.")
		return
	}
	survey := e.Cache.Survey()
	e.ok("%s holds %s (%s).", path, english.Count(survey.Files, "file"), report.Size(survey.Size))
	if len(survey.Damaged) > 0 {
		e.found(Warning, fmt.Sprintf("It has %s, such as %s. Those are not used.", english.Count(len(survey.Damaged), "damaged file"), survey.Damaged[0]),
			"Delete them, or the whole cache.")
	}
	if e.writable(Warning, path, "or name another folder with REALM_CACHE") {
		e.room(Warning, path)
	}
	if e.guarded(path) && survey.Shared != "" && hasModes {
		e.found(Problem, "Other users can write "+survey.Shared+".", "Run: chmod -R go-w "+safetext.ShellWord(path))
	}
}
