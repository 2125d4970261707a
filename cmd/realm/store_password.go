package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// mayHoldPassword reports whether text could be a database's address, however it was mistyped.
func mayHoldPassword(text string) bool {
	lower := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if strings.Contains(lower, "://") || strings.Contains(lower, "password=") {
		return true
	}
	if filepath.IsAbs(text) || strings.HasPrefix(text, ".") {
		return false
	}
	_, afterColon, _ := strings.Cut(text, ":")
	return strings.Contains(afterColon, "@") || startsWithAny(lower, "postgres:", "postgresql:", "host=", "dbname=", "user=")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// quotable returns a stray argument as a message may show it. One with an @ may be the rest of a URL with a space in it.
func quotable(arg string) string {
	if mayHoldPassword(arg) || strings.Contains(arg, "@") {
		return "(not shown, as it may hold a password)"
	}
	return arg
}

// refuseStrayURL keeps a store's URL from being taken for a run, a path or a flag, and so from being quoted.
func refuseStrayURL(cmd *cobra.Command, args []string) error {
	for i, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		isFlag := strings.HasPrefix(arg, "-")
		if !isFlag {
			value = arg
		}
		expected := name == "--store" || !isFlag && (cmd.Name() == "copy" || i > 0 && args[i-1] == "--store")
		if lower := strings.ToLower(value); !expected && startsWithAny(lower, "postgres:/", "postgresql:/") || isFlag && mayHoldPassword(name) {
			return usageError(cmd, "a PostgreSQL URL belongs after --store")
		}
	}
	return nil
}
