package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/palisade-dev/palisade"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

// libraryFlag makes this program one that embeds the engine, so that its cost is a process's own.
const libraryFlag = "--library"

func runEmbedded(project, path string) {
	ctx, runs := context.Background(), store.NewFile(path, store.DefaultPatience)
	defer runs.Close()
	workflow := must(palisade.Load(ctx, project, palisade.Options{Store: runs}))
	defer workflow.Close()
	run := must(workflow.Start(ctx, must(jsonv.Parse(readFile(filepath.Join(project, "params.json"))))))
	defer run.Close()
	must(run.Drive(ctx))
	fmt.Println(run.Record().Phase)
}
