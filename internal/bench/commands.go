package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
)

func benchValidate(b *bench) {
	folder, edited := b.project(3, smallExtension), b.project(3, smallExtension)
	validateEdited, edits := b.realm("Valid:", "workflow", "validate", edited), 0
	s := sideBySide(15,
		node("1", peersFolder+"/baseline.mjs", filepath.Join(folder, "registry.mjs")),
		b.realm("Valid:", "workflow", "validate", folder),
		func() sample {
			edits++
			write(edited, "registry.mjs", smallExtension+"// "+strconv.Itoa(edits))
			return validateEdited()
		},
		b.realm("Run complete", "agent", "--workflow", folder),
	)
	const peer = "Node baseline"
	report(b, "validate, small extension, warm cache", s[1].time, s[0].time, peer, timesBetter(10))
	report(b, "  its peak memory", s[1].memory, s[0].memory, peer, timesBetter(2))
	report(b, "validate, after an edit to the extension", s[2].time, s[0].time, peer, 0)
	report(b, "agent, three stored steps, warm cache", s[3].time, s[0].time, peer, 0)
}

// benchStoredStep takes a step's cost as what a long chain adds to a chain of
// one, so it includes reading the step's YAML, calling its handler and printing.
func benchStoredStep(b *bench) {
	chain := func(steps int) func() sample {
		return b.realm("Run complete", "agent", "--workflow", b.project(steps, smallExtension))
	}
	var records uint64
	adding := b.bareCommit(func(bucket *bolt.Bucket) error {
		records++
		return bucket.Put(binary.BigEndian.AppendUint64(nil, records), make([]byte, 100))
	})
	rewriting := b.bareCommit(func(bucket *bolt.Bucket) error { return bucket.Put([]byte("key"), []byte("value")) })
	s := sideBySide(5, adding, rewriting, chain(1), chain(1000), chain(5000))
	short, long := (s[3].time-s[2].time)/999, (s[4].time-s[2].time)/4999
	report(b, "one stored step of 1,000", short, s[0].time, "bbolt commit of one new key", atMostTimes(2.5))
	report(b, "  the same", short, s[1].time, "bbolt commit to a one-key file", 0)
	report(b, "one stored step of 5,000", long, s[0].time, "bbolt commit of one new key", 0)
}

// bareCommit returns a contender that commits to an open file of its own, on the store's disk.
func (b *bench) bareCommit(change func(*bolt.Bucket) error) func() sample {
	path := filepath.Join(must(os.MkdirTemp(b.scratch, "bare-")), "bare.bolt")
	return func() sample {
		db := must(bolt.Open(path, 0o600, nil))
		defer func() { check(db.Close()) }()
		return each(1000, func() {
			check(db.Update(func(tx *bolt.Tx) error { return change(must(tx.CreateBucketIfNotExists([]byte("bare")))) }))
		})()
	}
}

// benchContainment measures how late runaway code is stopped: the whole command's time, less the limit.
func benchContainment(b *bench) {
	const limit = 300 * time.Millisecond
	worst := map[string]elapsed{}
	for _, processors := range []string{"", "1"} {
		for way, timed := range map[string]bool{
			"loop": true, "promise_chain": true, "regexp": true, "builtin": true, "copying": true,
			"allocation": false, "recursion": false, "never_settles": false, "log_flood": false,
		} {
			for _, place := range []string{"handler", "top level"} {
				args := []string{"agent", "--workflow", "testdata/runaway", "--max-cpu", limit.String(), "--params", fmt.Sprintf(`{"way":%q,"place":"handler"}`, way)}
				want := "Run complete"
				if place == "top level" {
					folder := b.project(1, fmt.Sprintf("import { ways } from './ways.mjs';\nawait ways.%s();", way))
					write(folder, "ways.mjs", readFile("testdata/runaway/ways.mjs"))
					args, want = []string{"workflow", "validate", folder, "--max-load-time", limit.String()}, "Error loading extensions"
				}
				s := sideBySide(1, func() sample {
					command := b.realmCommand(filepath.Join(b.scratch, "cache"), args)
					command.Env = append(command.Env, "GOMAXPROCS="+processors)
					s, _ := run(command, want)
					return s
				})[0]
				if timed {
					s.time -= elapsed(limit)
				}
				worst[place] = max(worst[place], s.time)
			}
		}
	}
	for _, place := range []string{"handler", "top level"} {
		report(b, "latest stop of runaway code, "+place, worst[place], elapsed(500*time.Millisecond), "allowed", atMostTimes(1))
	}
}
