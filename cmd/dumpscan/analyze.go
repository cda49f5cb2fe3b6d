package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/model"
	"github.com/dumpscan/dumpscan/patterns"
)

type analyzeFlags struct {
	input          inputFlags
	output         outputFlags
	rules          ruleFlags
	format, failOn *choice
	only, skip     []string
	verbose        bool
}

func newAnalyzeCommand() *cobra.Command {
	f := &analyzeFlags{}
	cmd := &cobra.Command{
		Use:   "analyze [FILE|-]...",
		Short: "Diagnose logs: the pattern, its evidence and the next command",
		Example: `  dumpscan analyze session.log
  dumpscan analyze --format json -o report.json session.log
  Get-Clipboard | dumpscan analyze`,
		RunE: f.run,
	}
	f.input.register(cmd)
	f.output.register(cmd)
	f.rules.register(cmd)
	var names []string
	for _, format := range report.Formats {
		names = append(names, format.Name)
	}
	f.format = addChoice(cmd, "format", "the report's format", names...)
	f.failOn = addChoice(cmd, "fail-on", "exit 1 on a finding of this severity or worse", "warning", "error", "info", "never")
	cmd.Flags().StringSliceVar(&f.only, "only", nil, "report only these pattern `ids`")
	cmd.Flags().StringSliceVar(&f.skip, "skip", nil, "leave out these pattern `ids`")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show everything: all evidence, and the lines not understood")
	complete(cmd, "only", completePatterns)
	complete(cmd, "skip", completePatterns)
	return cmd
}

func (f *analyzeFlags) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{stdinPath}
	}
	detectors, err := f.rules.detectors()
	if err != nil {
		return err
	}
	for _, id := range slices.Concat(f.only, f.skip) {
		if _, err := findDetector(detectors, id); err != nil {
			return err
		}
	}
	if err := f.output.check(paths...); err != nil {
		return err
	}
	var failOn patterns.Severity
	never := failOn.UnmarshalText([]byte(f.failOn.value)) != nil

	format := report.Formats[slices.Index(f.format.allowed, f.format.value)]
	code, inputs := exitClean, []report.Input{}
	for _, path := range paths {
		r, err := f.input.analyze(cmd, path, dumpscan.Options{Detectors: detectors, Context: format.Context, Patterns: patterns.Options{Only: f.only, Skip: f.skip}})
		if r == nil {
			r = &dumpscan.Report{Path: path, SkippedLines: []model.Line{}, Targets: []dumpscan.Target{}, Result: patterns.Result{Findings: []patterns.Finding{}, NotChecked: []patterns.NotChecked{}}}
		}
		input := report.Input{Report: *r, Suppressed: []report.Suppressed{}}
		if err != nil {
			complain(cmd.ErrOrStderr(), err)
			code, input.Error = exitInput, err.Error()
		}
		if !never && slices.ContainsFunc(r.Findings, func(f patterns.Finding) bool { return f.Severity >= failOn }) {
			code = max(code, exitFindings)
		}
		inputs = append(inputs, input)
	}
	err = f.output.write(cmd, func(w io.Writer) error {
		return format.Write(w, &report.Run{Version: programVersion(), Inputs: inputs, Detectors: detectors, FailOn: failOn}, report.Options{Color: f.output.colored(), Verbose: f.verbose})
	})
	if err != nil || code == exitClean {
		return err
	}
	return &exitError{code: code}
}
