package main

import (
	"slices"

	"github.com/spf13/cobra"
)

const introduction = `Run Realm workflows, with their JavaScript and TypeScript in a sandbox.
A project's code can do nothing that you did not grant.

New here? 'realm workflow init NAME' makes a project, and prints what to try next.`

// arrangeHelp puts commands under headings. One that has none is listed last.
func arrangeHelp(root *cobra.Command) {
	root.Long = introduction
	heading(root, "Write and run workflows:", "workflow", "agent", "run", "store")
	heading(root, "Serve workflows:", "mcp", "serve", "listen", "worker")
	heading(root, "Examine a project:", "review", "extension", "hash")
	heading(root, "Set up your tools:", "doctor", "completion", "schema")
	root.SetHelpCommandGroupID("Set up your tools:")
	for _, cmd := range root.Commands() {
		if cmd.Name() == "run" {
			heading(cmd, "Read runs (no project code is loaded):", "list", "inspect", "attempts", "diff", "replay", "export")
			heading(cmd, "Check the evidence:", "verify", "reproduce")
			heading(cmd, "Move a run on:", "respond", "advance", "resume", "reclaim", "drain")
			heading(cmd, "End and remove runs:", "abandon", "cleanup", "purge")
		}
	}
}

func heading(parent *cobra.Command, title string, names ...string) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range parent.Commands() {
		if slices.Contains(names, cmd.Name()) {
			cmd.GroupID = title
		}
	}
}
