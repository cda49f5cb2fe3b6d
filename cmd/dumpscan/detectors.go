package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/config"
	"github.com/dumpscan/dumpscan/patterns"
	"github.com/dumpscan/dumpscan/rules"
)

// ruleFlags are the flags of every command that knows the patterns.
type ruleFlags struct {
	paths      []string
	configPath string
	noConfig   bool
	// config is set by detectors.
	config *config.Config
}

func (f *ruleFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "rules", nil, "also use the rules at this `path`, a YAML file or a folder (repeatable)")
	cmd.Flags().StringVar(&f.configPath, "config", "", "use this `file`, not the nearest "+config.FileName+" in or above the working folder")
	cmd.Flags().BoolVar(&f.noConfig, "no-config", false, "use no config")
	cmd.MarkFlagsMutuallyExclusive("config", "no-config")
}

// detectors reads the config, and returns the built-in patterns, then those of the
// config and of the flags.
func (f *ruleFlags) detectors() ([]patterns.Detector, error) {
	if err := f.readConfig(); err != nil {
		return nil, err
	}
	paths := f.config.Rules
	for _, path := range f.paths {
		if !slices.ContainsFunc(paths, func(listed string) bool { return samePath(listed, path) }) {
			paths = append(paths, path)
		}
	}
	loaded, err := rules.Load(paths...)
	if err != nil {
		return nil, err
	}
	detectors := append(dumpscan.Detectors(), loaded...)
	return detectors, f.config.Check(detectors)
}

func (f *ruleFlags) readConfig() (err error) {
	path := f.configPath
	if here, err := os.Getwd(); err == nil && path == "" && !f.noConfig {
		path = config.Find(here)
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
	}
	if f.config = new(config.Config); path != "" {
		f.config, err = config.Read(path)
	}
	return err
}

func findDetector(detectors []patterns.Detector, id string) (*patterns.Detector, error) {
	return config.FindDetector(detectors, id)
}

// completePatterns offers the pattern ids, also as the next of a list with commas.
func completePatterns(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	before := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, d := range dumpscan.Detectors() {
		ids = append(ids, cobra.CompletionWithDesc(before+d.ID, d.Title))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
