package main

import (
	"path/filepath"
	"slices"

	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// instancePeers are the names that peers/instance.mjs knows.
var instancePeers = []string{
	"quickjs-wasi, snapshot",
	"quickjs-emscripten, own memory", "quickjs-emscripten, shared memory",
	"isolated-vm, snapshot", "isolated-vm, cached code",
}

func benchInstance(b *bench) {
	folder := b.project(1, smallExtension)
	extensions := load(folder)
	defer extensions.Close()
	warm := extensions.NewSession("warm")
	defer warm.Close()
	all := contenders(
		each(500, func() {
			session := extensions.NewSession("fresh")
			callWork(session)
			session.Close()
		}),
		func() sample { return unrecycled(folder) },
		each(100, func() { callWork(warm) }),
		each(100, func() { must(must(sandbox.Shared()).New(bareHost{}, policy.DefaultLimits().Memory)).Close() }),
	)
	for _, peer := range instancePeers {
		all = append(all, func() sample {
			return reported(run(nodeCommand("--no-node-snapshot", peersFolder+"/instance.mjs", peer, filepath.Join(folder, "registry.mjs")), `"ms"`))
		})
	}
	s := sideBySide(3, all...)
	fresh, first, again, empty := s[0].time, s[1].time, s[2].time, s[3].time
	var peers []elapsed
	for _, peer := range s[4:] {
		peers = append(peers, peer.time)
	}
	report(b, "fresh instance from the image, one call", fresh, slices.Min(peers), "the fastest peer", timesBetter(2))
	for i, peer := range instancePeers {
		report(b, "  the same", fresh, peers[i], peer, 0)
	}
	report(b, "  the same", fresh, empty, "new empty instance", timesBetter(3))
	report(b, "  with no closed instance to reuse", first, slices.Min(peers), "the fastest peer", 0)
	report(b, "one more call", again, empty, "new empty instance", 0)
}

// unrecycled is a burst of runs, none of which ends before the last has started.
func unrecycled(folder string) sample {
	extensions := load(folder)
	extensions.Close() // or the first run would take the guest that did the loading
	var ends []func()
	s := each(100, func() {
		session := extensions.NewSession("fresh")
		callWork(session)
		ends = append(ends, session.Close)
	})()
	s.time += each(len(ends), func() { ends[0](); ends = ends[1:] })().time
	return s
}
