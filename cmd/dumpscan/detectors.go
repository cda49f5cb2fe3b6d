package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/patterns"
	"github.com/dumpscan/dumpscan/rules"
)

// ruleFlags are the flags of every command that knows the patterns.
type ruleFlags struct{ paths []string }

func (f *ruleFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "rules", nil, "also use the rules in this YAML file or folder (repeatable)")
}

// detectors returns the built-in patterns, then those of the flags and of further paths.
func (f *ruleFlags) detectors(more ...string) ([]patterns.Detector, error) {
	loaded, err := rules.Load(slices.Concat(more, f.paths)...)
	return append(dumpscan.Detectors(), loaded...), err
}

// findDetector returns the pattern with that id, or an error that suggests the nearest.
func findDetector(detectors []patterns.Detector, id string) (*patterns.Detector, error) {
	var ids []string
	for i, d := range detectors {
		if d.ID == id {
			return &detectors[i], nil
		}
		ids = append(ids, d.ID)
	}
	if nearest := words.Nearest(id, ids); nearest != "" {
		return nil, fmt.Errorf("there is no pattern %q; did you mean %q?", id, nearest)
	}
	return nil, fmt.Errorf(`there is no pattern %q; "dumpscan patterns" lists them`, id)
}

func completePatterns(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	for _, d := range dumpscan.Detectors() {
		ids = append(ids, cobra.CompletionWithDesc(d.ID, d.Title))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
