package main

import (
	"fmt"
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
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("patterns takes no argument; for one pattern, run: dumpscan explain %s", args[0])
			}
			return nil
		},
	}
	format := addChoice(cmd, "format", "the list's format", "text", "json", "markdown")
	rules.register(cmd)
	output.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		detectors, err := rules.detectors(cmd)
		if err != nil {
			return err
		}
		if err := output.check(rules.read()...); err != nil {
			return err
		}
		format.follow(output.path)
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
