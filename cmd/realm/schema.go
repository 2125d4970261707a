package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/schemas"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema " + strings.Join(schemas.Kinds(), "|"),
		Short:     "Print a file's JSON Schema, for an editor",
		Example:   `  realm schema workflow > workflow.schema.json`,
		Args:      arguments("kind"),
		ValidArgs: schemas.Kinds(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(cmd.ValidArgs, args[0]) {
				return usageError(cmd, "unknown kind '%s'; it is one of %s", args[0], strings.Join(cmd.ValidArgs, ", "))
			}
			text, err := schemas.Of(args[0])
			if err == nil {
				_, err = a.stdout.Write(text)
			}
			return err
		},
	}
}
