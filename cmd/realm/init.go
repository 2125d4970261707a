package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init NAME",
		Short: "Make a project that runs at once",
		Long: `Make the folder NAME, with a workflow, a TypeScript handler, a fixture, a policy,
and types and schemas for your editor. It needs no key and no install.`,
		Example: `  realm workflow init intake`,
		Args:    arguments("name"),
		RunE: func(_ *cobra.Command, args []string) error {
			files, err := scaffold.Create(args[0])
			if err != nil {
				return err
			}
			folder := filepath.ToSlash(filepath.Clean(args[0])) + "/"
			safetext.Linef(a.stdout, "Created: %s", folder)
			safetext.Block(a.stdout, "  ", strings.Join(files, "\n"))
			if filepath.IsLocal(folder) {
				folder = "./" + folder
			}
			path := safetext.ShellWord(folder)
			agent := append([]string{"realm agent --workflow", path, `--answer 'step_one={"result":"It works."}'`}, a.storeFlags()...)
			fmt.Fprintln(a.stdout)
			safetext.Linef(a.stdout, "Next: realm workflow validate %s", path)
			safetext.Linef(a.stdout, "      realm workflow test %s -f %s", path, safetext.ShellWord(folder+"fixtures"))
			safetext.Linef(a.stdout, "      %s", strings.Join(agent, " "))
			return nil
		},
	}
}
