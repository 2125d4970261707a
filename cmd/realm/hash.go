package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/assemble"
)

func (a *app) hashCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hash PATH",
		Short: "Print a project's hash, for a policy's pin",
		Long: `Print the hash of a workflow, its manifest, profiles and context files, and all the
code that it imports. No code runs. PATH is a workflow or an extension file.`,
		Example: `  realm hash examples/refund`,
		Args:    arguments("path"),
	}
	code := a.addCodeFlags(cmd).withOverride(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project, err := openCode(args[0], code)
		if err != nil {
			return err
		}
		if err := project.ReadCode(cmd.Context()); err != nil {
			return &assemble.LoadError{Cause: err}
		}
		hash, err := project.Hash()
		if err == nil {
			fmt.Fprintln(a.stdout, hash)
		}
		return err
	}
	return cmd
}
