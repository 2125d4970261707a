package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

const packagesExtension = `import { addDays } from "date-fns";
import _ from "lodash";
import Papa from "papaparse";
import { z } from "zod";

const Row = z.object({ days: z.coerce.number() });
export default { handlers: { work: { execute: () => ({
  data: _.map(Papa.parse("days\n2", { header: true }).data, (row) => addDays(0, Row.parse(row).days)),
}) } } };
`

func benchPackages(b *bench) {
	folder := b.project(1, packagesExtension)
	for _, name := range []string{"date-fns", "lodash", "papaparse", "zod"} {
		check(os.CopyFS(filepath.Join(folder, "node_modules", name), os.DirFS("testdata/packages/node_modules/"+name)))
	}
	write(folder, "import.mjs", `import "./registry.mjs"; console.log("imported");`)
	s := sideBySide(7,
		node("imported", filepath.Join(folder, "import.mjs")),
		b.coldRealm("Valid:", "workflow", "validate", folder),
		b.realm("Valid:", "workflow", "validate", folder),
		b.realm("Run complete", "agent", "--workflow", folder),
		b.coldRealm("lower bound", "review", folder),
		b.realm("lower bound", "review", folder),
	)
	const peer = "Node importing them"
	report(b, "validate with four packages, empty cache", s[1].time, s[0].time, peer, timesBetter(3))
	report(b, "validate with four packages, warm cache", s[2].time, s[0].time, peer, timesBetter(10))
	report(b, "agent with four packages, warm cache", s[3].time, s[0].time, peer, 0)
	report(b, "review with four packages, empty cache", s[4].time, s[0].time, peer, atMostTimes(1))
	report(b, "review with four packages, warm cache", s[5].time, s[0].time, peer, atMostTimes(1))
}

// selfTimed returns realm and Node as contenders that run the same code once in
// a new process. The code times its own work, which leaves out start-up and setUp.
func (b *bench) selfTimed(setUp, work string, grants ...string) (ours, theirs func() sample) {
	folder := b.project(1, fmt.Sprintf(`%s
export default { handlers: { work: { async execute() {
  const start = performance.now();
  %s
  return { data: { ms: performance.now() - start } };
} } } };`, setUp, work))
	write(folder, "call.mjs", `import x from "./registry.mjs"; console.log(JSON.stringify(await x.handlers.work.execute())); process.exit();`)
	args := append([]string{"extension", "call", folder, "handler", "work"}, grants...)
	return func() sample { return reported(run(b.realmCommand(filepath.Join(b.scratch, "cache"), args), `"ms"`)) },
		func() sample { return reported(run(nodeCommand(filepath.Join(folder, "call.mjs")), `"ms"`)) }
}

// reported takes the time that a command printed, in place of its own.
func reported(_ sample, output string) sample {
	ms, _ := must(jsonv.Parse(output)).Lookup("data", "ms").AsNumber()
	return sample{time: elapsed(ms * float64(time.Millisecond))}
}

func benchHash(b *bench) {
	s := sideBySide(9, contenders(b.selfTimed(
		`import { createHash } from "node:crypto"; const data = Buffer.alloc(1e7, 7);`,
		`if (!createHash("sha256").update(data).digest("hex").startsWith("`+hashOfSevens()+`")) throw new Error("wrong hash");`,
	))...)
	report(b, "SHA-256 of 10 MB", s[0].time, s[1].time, "Node", atMostTimes(2))
}

func benchRequests(b *bench) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 100*time.Millisecond)
		defer cancel()
		<-ctx.Done()
		fmt.Fprint(w, `{"ok":true}`)
	}))
	defer server.Close()
	s := sideBySide(9, contenders(b.selfTimed("",
		`const replies = await Promise.all(Array.from({ length: 50 }, async (_, i) => (await fetch(`+strconv.Quote(server.URL+"/")+` + i)).json()));
		if (!replies.every((reply) => reply.ok)) throw new Error("wrong reply");`,
		"--allow-net", strings.TrimPrefix(server.URL, "http://"),
	))...)
	report(b, "50 concurrent requests of 100 ms", s[0].time, elapsed(200*time.Millisecond), "allowed", atMostTimes(1))
	report(b, "  the same", s[0].time, s[1].time, "Node", 0)
}

func contenders(all ...func() sample) []func() sample { return all }

func hashOfSevens() string { return fmt.Sprintf("%x", sha256.Sum256(bytes.Repeat([]byte{7}, 1e7))) }
