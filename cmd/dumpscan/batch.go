package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/inputs"
	"github.com/dumpscan/dumpscan/internal/redact"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/internal/script"
	"github.com/dumpscan/dumpscan/model"
	"github.com/dumpscan/dumpscan/parser"
	"github.com/dumpscan/dumpscan/patterns"
)

// batchFlags are the flags of the commands that diagnose many inputs.
type batchFlags struct {
	input      inputFlags
	rules      ruleFlags
	only, skip []string
	redact     bool
}

func (f *batchFlags) register(cmd *cobra.Command) {
	f.input.register(cmd)
	f.rules.register(cmd)
	cmd.Flags().StringSliceVar(&f.only, "only", nil, "report only these pattern `ids`, with commas between")
	cmd.Flags().StringSliceVar(&f.skip, "skip", nil, "leave out these pattern `ids`")
	cmd.Flags().BoolVar(&f.redact, "redact", false, "replace user names, machine names and private folders with placeholders")
	complete(cmd, "only", f.rules.completePatterns)
	complete(cmd, "skip", f.rules.completePatterns)
}

// read returns the path of every file that a batch reads.
func (f *batchFlags) read(files []inputs.File) []string {
	paths := f.rules.read()
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

// batch diagnoses inputs in parallel, with one set of detectors.
type batch struct {
	cmd     *cobra.Command
	flags   *batchFlags
	options dumpscan.Options
	// What is not kept is freed as soon as its input is judged.
	keepModel, keepUnread bool
	// names holds what each file names, for --redact.
	names []*redact.Names
}

func (f *batchFlags) prepare(cmd *cobra.Command) (*batch, error) {
	detectors, err := f.rules.detectors(cmd)
	if err != nil {
		return nil, err
	}
	options := f.rules.config.Options()
	// PowerShell turns an unquoted a,b into "a b".
	options.Only, options.Skip = strings.Fields(strings.Join(f.only, " ")), strings.Fields(strings.Join(f.skip, " "))
	for _, id := range slices.Concat(options.Only, options.Skip) {
		if _, err := findDetector(detectors, id); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(detectors, func(d patterns.Detector) bool { return options.Selects(d.ID) }) {
		return nil, errors.New("--only and --skip leave no pattern to look for")
	}
	return &batch{cmd: cmd, flags: f, options: dumpscan.Options{Detectors: detectors, Patterns: options}}, nil
}

// inFlight bounds the bytes of log whose models are in memory at once. A larger log
// is read alone, and loses nothing by it: one log keeps several cores busy.
const inFlight = 64 << 20

func weight(file inputs.File) int64 {
	const compression = 20
	if inputs.Unpacked(file.Path) != file.Path {
		return min(file.Size, inFlight/compression) * compression
	}
	return min(file.Size, inFlight)
}

// A reader turns one file into results. With an error, it gives whatever it could read.
type reader func(path string, in io.Reader, options parser.Options) ([]report.Input, error)

// diagnose returns the results in the order of the files. A file that fails is
// reported and has a result with an Error; only a rule that fails ends the run.
func (b *batch) diagnose(files []inputs.File, read reader) ([]report.Input, error) {
	results, failures := make([][]report.Input, len(files)), make([]error, len(files))
	b.names = make([]*redact.Names, len(files))
	endProgress := b.flags.input.showProgress(files)
	group, ctx := errgroup.WithContext(b.cmd.Context())
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // one more, as each waits for its file at times
	memory := semaphore.NewWeighted(inFlight)
	for i, file := range files {
		if memory.Acquire(ctx, weight(file)) != nil {
			break
		}
		group.Go(func() error {
			defer memory.Release(weight(file))
			b.names[i] = new(redact.Names)
			results[i], failures[i] = b.readOne(file, read, b.names[i])
			b.names[i].Done()
			b.flags.input.progress.fileDone()
			if exit, ok := errors.AsType[*exitError](failures[i]); ok && exit.code == exitUsage {
				return exit
			}
			return nil
		})
	}
	err := group.Wait()
	endProgress()
	if err != nil {
		return nil, err
	}
	for _, failure := range failures {
		if failure != nil {
			complain(b.cmd.ErrOrStderr(), failure)
		}
	}
	return slices.Concat(results...), nil
}

func (b *batch) readOne(file inputs.File, read reader, names *redact.Names) (results []report.Input, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = inputError(file.Path, fmt.Errorf("dumpscan failed on this input (%v); please report it", fault))
		}
		if err == nil {
			return
		}
		if len(results) == 0 {
			nothing := patterns.Result{Findings: []patterns.Finding{}, NotChecked: []patterns.NotChecked{}}
			results = []report.Input{b.judged(&dumpscan.Report{Path: file.Path, SkippedLines: []model.Line{}, Targets: []dumpscan.Target{}, Result: nothing})}
		}
		results[0].Error = strings.TrimPrefix(err.Error(), report.DisplayPath(file.Path)+": ")
	}()
	if file.Err != nil {
		return nil, inputError(file.Path, file.Err)
	}
	err = b.flags.input.read(b.cmd, file.Path, func(in io.Reader, options parser.Options) (err error) {
		if b.flags.redact {
			options.OnText = names.Learn
		}
		results, err = read(file.Path, in, options)
		return err
	})
	return results, err
}

// onlyLog is the reader of logs.
func (b *batch) onlyLog(path string, in io.Reader, options parser.Options) ([]report.Input, error) {
	in, err := refuseReport(in)
	if err != nil {
		return nil, err
	}
	return b.log(path, in, options)
}

func (b *batch) log(path string, in io.Reader, parse parser.Options) ([]report.Input, error) {
	options := b.options
	options.Parser = parse
	r, err := dumpscan.Analyze(b.cmd.Context(), in, options)
	if r == nil {
		return nil, err
	}
	r.Path = path
	return []report.Input{b.judged(r)}, err
}

func (b *batch) judged(r *dumpscan.Report) report.Input {
	input := report.Input{Report: *r, Suppressed: []report.Suppressed{}, Narrowed: len(b.flags.only)+len(b.flags.skip) > 0}
	if b.keepUnread && r.Log != nil { // both are for --verbose
		for _, target := range r.Log.Targets {
			input.FirstLook = append(input.FirstLook, script.FirstLook(target))
		}
	}
	if !b.keepModel {
		input.Log = nil
	}
	if !b.keepUnread {
		input.Unread = nil
	}
	b.flags.rules.config.Suppress(&input)
	return input
}

// redact does what --redact asks, once all that depends on real names is settled.
func (b *batch) redact(run *report.Run) {
	if !b.flags.redact {
		return
	}
	r := redact.New(b.names...)
	for i := range run.Inputs {
		input := &run.Inputs[i]
		path := r.Folders(input.Path)
		input.Path, input.Error = path, strings.ReplaceAll(input.Error, input.Path, path)
	}
	if run.Baseline != nil {
		run.Baseline.Path = r.Folders(run.Baseline.Path)
	}
	r.Apply(run)
}
