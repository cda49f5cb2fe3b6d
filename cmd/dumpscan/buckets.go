package main

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan/internal/inputs"
	"github.com/dumpscan/dumpscan/internal/logtext"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/parser"
	"github.com/dumpscan/dumpscan/patterns"
)

type bucketsFlags struct {
	batch    batchFlags
	output   outputFlags
	format   *choice
	baseline baselineFlags
	verbose  bool
}

func newBucketsCommand() *cobra.Command {
	f := &bucketsFlags{}
	cmd := &cobra.Command{
		Use:   "buckets [FILE|FOLDER|GLOB|-]...",
		Short: "Group logs by bug: how many different ones are there?",
		Long: `Group logs by the signature of their leading finding, with a count and an example of each.

An input is a log, or a report saved by "analyze --format json", so logs can be analysed in
shards and merged here. A folder gives its logs, or if it has none, its .json reports.`,
		Example: `  dumpscan buckets nightly-logs
  dumpscan buckets "shards/*.json" --format json`,
		RunE: f.run,
	}
	f.format = addChoice(cmd, "format", "the list's format", "text", "json")
	f.output.register(cmd)
	f.batch.register(cmd)
	cmd.Flags().StringVar(&f.baseline.path, "baseline", "", "mark the bugs in this `file` as known")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "list every log of each bucket")
	return cmd
}

func (f *bucketsFlags) run(cmd *cobra.Command, args []string) error {
	b, err := f.batch.prepare(cmd)
	if err != nil {
		return err
	}
	// Reports that lie beside their logs would count each log twice.
	files := inputs.Expand(args, inputs.LogExtensions, []string{".json"})
	if err := f.baseline.load(f.batch.rules.config); err != nil {
		return err
	}
	if err := f.output.check(append(f.batch.read(files), f.baseline.path)...); err != nil {
		return err
	}
	run := &report.Run{}
	if run.Inputs, err = b.diagnose(files, b.logOrReport); err != nil {
		return err
	}
	f.baseline.apply(run, b.options.Patterns.Selects)
	b.redact(run)
	write := report.BucketsText
	if f.format.follow(f.output.path); f.format.value == "json" {
		write = report.BucketsJSON
	}
	if err := (destination{report.Format{Write: write}, f.output}).write(cmd, run, f.verbose); err != nil {
		return err
	}
	return exitStatus(run)
}

// logOrReport is the reader of logs and of saved JSON reports.
func (b *batch) logOrReport(path string, in io.Reader, options parser.Options) ([]report.Input, error) {
	in, isReport := sniffReport(in)
	if !strings.EqualFold(filepath.Ext(inputs.Unpacked(path)), ".json") && !isReport {
		return b.log(path, in, options)
	}
	text, err := logtext.ReadPacked(in, options.MaxSize)
	if err != nil {
		return nil, err
	}
	saved, err := report.ReadJSON(text)
	for i := range saved {
		in, selects := &saved[i], b.options.Patterns.Selects
		in.NotChecked = nil
		in.Findings = slices.DeleteFunc(in.Findings, func(f patterns.Finding) bool { return !selects(f.Pattern) })
		in.Suppressed = slices.DeleteFunc(in.Suppressed, func(f report.Suppressed) bool { return !selects(f.Pattern) })
		b.flags.rules.config.Suppress(in)
	}
	return saved, err
}

// sniffReport tells a saved report by its start, and returns a reader of all of the
// input. A file stays a file, which spares the parser a copy of it.
func sniffReport(in io.Reader) (all io.Reader, isReport bool) {
	start := make([]byte, 128)
	if file, ok := in.(io.ReaderAt); ok {
		if n, _ := file.ReadAt(start, 0); n > 0 {
			return in, report.StartsAsJSON(start[:n])
		}
	}
	n, err := io.ReadFull(in, start)
	// A terminal must not be read again once the paste has ended.
	if all = bytes.NewReader(start[:n]); err != io.EOF && err != io.ErrUnexpectedEOF {
		all = io.MultiReader(all, in)
	}
	return all, report.StartsAsJSON(start[:n])
}
