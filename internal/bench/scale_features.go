package main

import "github.com/palisade-dev/palisade/internal/testpostgres"

var (
	validate  = cli("workflow validate $PROJECT", "Valid:")
	register  = cli("workflow register $PROJECT", "Registered")
	fixtures  = cli("workflow test $PROJECT -f $PROJECT/fixtures", "1/1").as("workflow test")
	agentRun  = cli("agent --workflow $PROJECT --params-file $PROJECT/params.json", "Run complete").as("agent")
	hash      = cli("hash $PROJECT", "sha256:")
	call      = cli("extension call $PROJECT handler work", `"n"`)
	inspect   = cli("run inspect $RUN", "Evidence")
	export    = cli("run export $RUN --out $FOLDER/export.json", "phase:").as("run export")
	checkRuns = cli("store check", "is sound")
	copyRuns  = cli("store copy $STORE $FOLDER/copy.bolt", "Copied")
	purge     = cli("run purge --older-than 0m --force --compact", "Purged")

	// readers each take the whole of the latest run, which has been exported.
	readers = slow(
		cli("run inspect $RUN --json", `"evidence"`),
		cli("run attempts $RUN", "attempts"),
		cli("run diff $RUN $RUN", "s1"),
		cli("run replay $RUN --with s2.n=5", "s2"),
		cli("run verify $RUN", "head:"),
		cli("run verify $FOLDER/export.json", "head:").as("run verify, an export"),
		checkRuns, copyRuns)
	housekeeping = always(
		cli("run list --limit 100000", "refund"),
		cli("run list --stuck --older-than 0m", "Stuck"),
		cli("__complete run inspect $EMPTY", "refund").as("completion of a run"),
		cli("run reclaim --all", "claim"),
		cli("run drain --all", "finalizer"),
		cli("run cleanup --older-than 0m", "run(s)"),
		purge)
)

func review(format, want string) feature { return cli("review $PROJECT --format "+format, want) }

func benchScaleShapes(b *bench) {
	b.scale("steps, with agent steps and gates", 1000,
		slow(steps(chain, true), fixtures.as("workflow test, a chain")),
		always(steps(fan, true), fixtures.as("workflow test, fan-out and fan-in")),
		slow(register.as(""), assistant(overStdio).as("mcp, fan-out and fan-in")),
		always(steps(tangle, true), validate, fixtures, cli("workflow graph $PROJECT", "flowchart"), review("html", "<html"),
			register, assistant(overStdio).as("mcp")),
		slow(hash, call, review("text", "scale"), review("json", `"steps"`), review("markdown", "scale"), review("sarif", `"runs"`),
			assistant(overHTTP).as("serve")))
}

func benchScaleSteps(b *bench) {
	b.scale("steps, stored", 1000,
		always(steps(tangle, false), webhook),
		slow(library),
		always(
			withStep("ask: { description: Ask., execution: auto, trust: human_confirmed }"),
			withStep("last: { description: Fail., execution: auto, handler: fail, depends_on: [ask] }"),
			cli("agent --workflow $PROJECT --params-file $PROJECT/params.json --record --no-wait", "--gate").as("agent --record"),
			cli("run respond $RUN --gate $GATE --choice approve", "approve").as("run respond"),
			cli("run advance $RUN", "out of stock"), inspect, export),
		readers,
		slow(
			cli("workflow graph --run $RUN", "failed"),
			cli("run reproduce $RUN", "eproduced"),
			cli("__complete run resume $RUN --from l", "last").as("completion of a step"),
			cli("run resume $RUN --from last", "last"),
			cli("run reclaim $RUN", "claim"),
			cli("run abandon $RUN", "bandoned"),
			cli("run drain $RUN", "finalizers"),
			purge))
}

func benchScaleModules(b *bench) {
	for _, d := range dialects {
		b.scale("files of "+d.name, 200,
			always(packages(d), validate.as("validate, first load"), validate.as("validate, warm"), fixtures),
			slow(hash, call, cli("agent --workflow $PROJECT", "Run complete").as("agent"), review("text", "scale")))
	}
}

func benchScaleValues(b *bench) {
	b.scale("MB of params and results", 1,
		always(largeValue, register.as(""), library, assistant(overHTTP).as("serve")),
		slow(assistant(overStdio).as("mcp"), webhook, agentRun, inspect, export),
		readers)
}

// usualRuns keeps an ordinary run of the group short.
func usualRuns() int {
	if thorough {
		return 10_000
	}
	return 1000
}

var manyRuns = given(func(s *site) {
	definition, mix := s.sampleRuns()
	fill(s.store, s.size, definition, mix)
})

func benchScaleRuns(b *bench) {
	b.scale("runs", usualRuns(), always(manyRuns, checkRuns, copyRuns), slow(cli("store backup $FOLDER/backup.bolt", "backup.bolt")), housekeeping)
}

// benchScalePostgres counts the cost of realm, and not that of the database.
func benchScalePostgres(b *bench) {
	server := must(testpostgres.Launch("fsync=off"))
	defer func() { check(server.Close()) }()
	database := given(func(s *site) { s.store = must(server.NewDatabase()) })
	b.scale("steps, in PostgreSQL", 1000,
		always(database, steps(tangle, false), agentRun, inspect),
		slow(steps(tangle, true), register.as(""), assistant(withWorker).as("serve, with a worker")))
	if thorough {
		b.scale("runs, in PostgreSQL", usualRuns(), always(manyRuns, database, cli("store copy $FOLDER/runs.bolt $STORE", "Copied"), checkRuns), housekeeping)
	}
}
