// Package cache keeps derived data between commands, keyed by content. It is
// only ever a speed-up: a missing, read-only or damaged cache acts as an empty one.
package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
)

// Dir is a cache folder. The zero Dir keeps nothing.
type Dir string

// Open returns the cache named by REALM_CACHE, or the one in the user's cache
// folder. The cache holds compiled code and what loading it showed, so one that
// lies under any of the untrusted folders is not used.
func Open(untrusted ...string) Dir {
	path := os.Getenv("REALM_CACHE")
	if path == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		path = filepath.Join(base, "realm")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	for _, folder := range untrusted {
		if passesThrough(path, folder) {
			return ""
		}
	}
	return Dir(path)
}

// passesThrough reports whether path, or a folder on the way to it, lies in
// folder once links are followed. Whoever owns such a folder can redirect path.
func passesThrough(path, folder string) bool {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return false
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			if rel, err := filepath.Rel(folder, resolved); err == nil && filepath.IsLocal(rel) {
				return true
			}
		}
	}
	return false
}

// Key returns the name of the entry that is derived from parts.
func Key(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
