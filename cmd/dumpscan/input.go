package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/inputs"
	"github.com/dumpscan/dumpscan/internal/logtext"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/parser"
	"github.com/dumpscan/dumpscan/patterns"
)

const stdinPath = inputs.Stdin

// inputFlags are the flags of every command that reads logs.
type inputFlags struct {
	maxSize byteSize
	// progress is set while a bar is being kept.
	progress *progress
}

func (f *inputFlags) register(cmd *cobra.Command) {
	f.maxSize = logtext.DefaultMaxSize
	cmd.Flags().Var(&f.maxSize, "max-size", "refuse an input larger than this once decompressed, such as 500MiB or 20GiB")
}

// oneLog checks the arguments of a command that reads a single log.
func oneLog(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("%s reads one log, not %d; put double quotes round a path that holds blanks", cmd.Name(), len(args))
	}
	return nil
}

// pathArgument returns the one log that a command was given, or else standard input.
func pathArgument(args []string) string {
	if len(args) == 0 {
		return stdinPath
	}
	return args[0]
}

// analyze diagnoses one input. It can return both a report and an error, for an
// input that was cut short. An error about the input is an exitError.
func (f *inputFlags) analyze(cmd *cobra.Command, path string, options dumpscan.Options) (r *dumpscan.Report, err error) {
	defer f.showProgress(inputs.Expand([]string{path}))()
	err = f.read(cmd, path, func(in io.Reader, base parser.Options) (err error) {
		if in, err = refuseReport(in); err != nil {
			return err
		}
		options.Parser = base
		r, err = dumpscan.Analyze(cmd.Context(), in, options)
		return err
	})
	if r != nil {
		r.Path = path
	}
	return r, err
}

// refuseReport returns all of an input that is not a saved report, whose quoted lines could pass for a log.
func refuseReport(in io.Reader) (io.Reader, error) {
	in, saved := sniffReport(in)
	if saved {
		return nil, errors.New(`this is a report of dumpscan's, not a log; "dumpscan buckets" reads it`)
	}
	return in, nil
}

// read opens an input for use, and explains whatever goes wrong.
func (f *inputFlags) read(cmd *cobra.Command, path string, use func(io.Reader, parser.Options) error) error {
	in, err := open(cmd, path)
	if err == nil {
		if in != os.Stdin {
			defer in.Close()
		}
		err = use(in, parser.Options{MaxSize: int64(f.maxSize), OnProgress: f.progress.read})
	}
	return inputError(path, err)
}

// inputError names the input in an error, and gives it its exit code.
func inputError(path string, err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*patterns.DetectorError](err); ok {
		return &exitError{exitUsage, fmt.Errorf("%w (while reading %s)", err, report.DisplayPath(path))}
	}
	return &exitError{exitInput, fmt.Errorf("%s: %w", report.DisplayPath(path), withWayOut(path, err))}
}

func open(cmd *cobra.Command, path string) (*os.File, error) {
	if path != stdinPath {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return nil, errors.New("this is a folder; name one log in it")
		} else if err != nil && strings.Contains(path, "*") {
			return nil, errors.New("only analyze and buckets expand wildcards; name one log")
		}
		return os.Open(path)
	}
	if isTerminal(os.Stdin) {
		keys := "Ctrl+D on an empty line"
		if runtime.GOOS == "windows" {
			keys = "Ctrl+Z and Enter on an empty line"
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Paste the debugger's output, then press %s.\n", keys)
	}
	return os.Stdin, nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// withWayOut adds to an input's error what the user can do about it.
func withWayOut(path string, err error) error {
	if dump, ok := errors.AsType[*logtext.DumpError](err); ok {
		return fmt.Errorf("%w; make a log of it with: %s", err, logCommandLine(path, dump.Kernel))
	}
	if pathErr, ok := err.(*fs.PathError); ok {
		err = pathErr.Err // the caller names the file
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such file; check the path, or pipe the log into standard input")
	case errors.Is(err, fs.ErrPermission):
		return errors.New("permission denied; copy the log to a folder that you can read")
	case errors.Is(err, parser.ErrEmpty):
		return fmt.Errorf("%w; if the debugger is still writing it, run .logclose first", err)
	case errors.Is(err, parser.ErrNotLog):
		return fmt.Errorf(`%w; "dumpscan script" prints the commands that write a log`, err)
	}
	return err
}

// logCommandLine is the cdb or kd line that turns a dump into a first log.
func logCommandLine(dump string, kernel bool) string {
	if dump == stdinPath {
		dump = "memory.dmp"
	}
	if kernel {
		return fmt.Sprintf(`kd -z "%s" -logo session.log -c "!analyze -v; !locks; !running -it; !vm; lmv; !process 0 3f; q"`, dump)
	}
	return fmt.Sprintf(`cdb -z "%s" -logo session.log -c "!analyze -v; !locks; !runaway 7; lmv; ~*kv; q"`, dump)
}
