package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

func (a *app) workflowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the registered workflows",
		Example: `  realm workflow list
  realm workflow list --json`,
		Args: arguments(),
	}
	asJSON := cmd.Flags().Bool("json", false, "print the list as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		registered, err := a.registered(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return report.JSON(a.stdout, jsonv.Object(
				jsonv.F("workflows", jsonv.Array(registered...)), jsonv.F("unreadable", jsonv.Array()), jsonv.F("mismatched", jsonv.Array())))
		}
		return a.printRegistered(registered)
	}
	return cmd
}

// registered returns the heading of each registered workflow, by id.
func (a *app) registered(ctx context.Context) (headings []jsonv.Value, err error) {
	runs, err := a.runs()
	if err != nil {
		return nil, err
	}
	definitions, err := runs.AllRegistered(ctx)
	if err != nil {
		return nil, err
	}
	for _, definition := range definitions {
		document, err := jsonv.Parse(string(definition))
		if err != nil {
			return nil, fmt.Errorf("A stored workflow cannot be read: %w", err)
		}
		headings = append(headings, workflow.Heading(document))
	}
	slices.SortFunc(headings, func(x, y jsonv.Value) int { return strings.Compare(x.Get("id").Text(), y.Get("id").Text()) })
	return headings, nil
}

func (a *app) printRegistered(headings []jsonv.Value) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tVERSION\tORIGIN\tSCHEMA")
	for _, h := range headings {
		cell := func(key string) string { return safetext.Line(strings.Join(strings.Fields(h.Get(key).Text()), " ")) }
		state := "current"
		if !h.Get("current").Truthy() {
			state = "register it again"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s (%s)\n", cell("id"), cell("name"), h.Get("version"), cell("origin"), h.Get("schema_version"), state)
	}
	fmt.Fprintf(table, "\n%s registered.\n", english.Count(len(headings), "workflow"))
	return table.Flush()
}
