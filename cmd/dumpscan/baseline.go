package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan/internal/baseline"
	"github.com/dumpscan/dumpscan/internal/config"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/internal/words"
)

type baselineFlags struct {
	path, writePath string
	known           baseline.Baseline
}

func (f *baselineFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "baseline", "", "let the known bugs in this `file` pass")
	cmd.Flags().StringVar(&f.writePath, "write-baseline", "", "record today's findings as known in this `file`, keeping its reasons and tickets")
}

// load reads the baseline in force, and the one about to be rewritten. A file that
// is not a baseline is thus never replaced by one.
func (f *baselineFlags) load(settings *config.Config) error {
	f.path, f.known = cmp.Or(f.path, settings.Baseline), baseline.Baseline{}
	var paths []string
	if info, err := os.Stat(f.writePath); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		paths = append(paths, f.writePath)
	}
	if f.path != "" && (f.writePath == "" || !samePath(f.path, f.writePath)) {
		paths = append(paths, f.path)
	}
	for _, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no baseline %s; make it with: dumpscan analyze --write-baseline %[1]s LOGS", path)
		}
		read, err := baseline.Read(path)
		if err != nil && path == f.writePath {
			return fmt.Errorf("%w\n--write-baseline replaces only a baseline that it can read; mend it, or choose another name", err)
		} else if err != nil {
			return err
		}
		f.known.Merge(read)
	}
	return nil
}

// apply suppresses the known findings, which after --write-baseline are all of them.
func (f *baselineFlags) apply(run *report.Run, selected func(pattern string) bool) (change string) {
	if f.path == "" && f.writePath == "" {
		return ""
	}
	if f.writePath != "" {
		added, dropped := f.known.Accept(run), 0
		// A bug may be missing only because its log could not be read.
		if !slices.ContainsFunc(run.Inputs, func(in report.Input) bool { return in.Error != "" }) {
			dropped = f.known.Prune(f.known.Stale(run, selected))
		}
		change = fmt.Sprintf("%s, %d added, %d dropped", words.Count(len(f.known), "known finding"), added, dropped)
	}
	for i := range run.Inputs {
		f.known.Suppress(&run.Inputs[i])
	}
	run.Baseline = &report.Baseline{Path: cmp.Or(f.writePath, f.path), Stale: f.known.Stale(run, selected)}
	return change
}

// judge applies the baseline to a run, and writes the new one if that was asked for.
func (f *baselineFlags) judge(cmd *cobra.Command, run *report.Run, selected func(pattern string) bool) error {
	change := f.apply(run, selected)
	if f.writePath == "" {
		return nil
	}
	if err := (&outputFlags{path: f.writePath, color: &choice{}}).write(cmd, f.known.Write); err != nil {
		return err
	}
	notify(cmd, "wrote %s: %s", f.writePath, change)
	return nil
}
