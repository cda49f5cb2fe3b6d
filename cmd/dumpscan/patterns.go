package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan/internal/report"
)

func newPatternsCommand() *cobra.Command {
	var rules ruleFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "patterns",
		Short: "List the patterns that dumpscan looks for",
		Example: `  dumpscan patterns
  dumpscan patterns --rules team-rules --format json`,
		Args: cobra.NoArgs,
	}
	format := addChoice(cmd, "format", "the list's format", "text", "json", "markdown")
	rules.register(cmd)
	output.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		detectors, err := rules.detectors()
		if err != nil {
			return err
		}
		return output.write(cmd, func(w io.Writer) error {
			switch format.value {
			case "json":
				return report.PatternsJSON(w, detectors)
			case "markdown":
				return report.PatternsMarkdown(w, detectors)
			}
			return report.PatternsText(w, detectors)
		})
	}
	return cmd
}
