// Command dumpscan says what is wrong in a saved WinDbg, kd, cdb or dotnet-dump log.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan/internal/words"
)

// The exit codes, which scripts depend on.
const (
	exitClean    = 0
	exitFindings = 1
	exitUsage    = 2
	exitInput    = 3
)

// exitError ends the program with a code. Any other error is a usage error.
type exitError struct {
	code int
	// err is nil when there is nothing more to say.
	err error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// version is set by the release build.
var version string

func main() { os.Exit(run()) }

func run() int {
	root := newRootCommand()
	err := root.Execute()
	if err == nil {
		return exitClean
	}
	complain(root.ErrOrStderr(), err)
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	return exitUsage
}

// complain prints an error, each of its lines behind the program's name.
func complain(w io.Writer, err error) {
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(w, "dumpscan:", words.Printable(line))
		}
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dumpscan",
		Short: "Say what is wrong in a saved WinDbg, kd, cdb or dotnet-dump log",
		Long: `dumpscan reads the text of a debugger session and says what is wrong: the pattern,
the log lines that prove it, and the next debugger command to run.`,
		Example: `  dumpscan analyze session.log
  Get-Clipboard | dumpscan analyze
  dumpscan script kernel
  dumpscan explain deadlock`,
		Version:       programVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	root.AddCommand(
		newAnalyzeCommand(), newWaitsCommand(), newStacksCommand(), newModulesCommand(), newDiffCommand(), newBucketsCommand(), newScriptCommand(),
		newParseCommand(), newPatternsCommand(), newExplainCommand(), newRulesCommand(), newSnapshotCommand(),
	)
	return root
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
