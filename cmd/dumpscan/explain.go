package main

import (
	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan/internal/report"
)

func newExplainCommand() *cobra.Command {
	var rules ruleFlags
	cmd := &cobra.Command{
		Use:               "explain PATTERN",
		Short:             "Explain a pattern",
		Example:           `  dumpscan explain deadlock`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completePatterns,
		RunE: func(cmd *cobra.Command, args []string) error {
			detectors, err := rules.detectors()
			if err != nil {
				return err
			}
			d, err := findDetector(detectors, args[0])
			if err != nil {
				return err
			}
			return report.Explain(cmd.OutOrStdout(), d)
		},
	}
	rules.register(cmd)
	return cmd
}
