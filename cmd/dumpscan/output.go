package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan/internal/atomicfile"
)

// outputFlags are the flags of every command that prints a result.
type outputFlags struct {
	path  string
	color *choice
}

func (f *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.path, "output", "o", "", "write the result to this `file`, in UTF-8, instead of standard output")
	f.color = addChoice(cmd, "color", "when to colour text", "auto", "always", "never")
}

// colored reports whether text should be coloured. A file never is.
func (f *outputFlags) colored() bool {
	return f.toStdout() && (f.color.value == "always" || f.color.value == "auto" && !color.NoColor)
}

func (f *outputFlags) toStdout() bool { return f.path == "" || f.path == "-" }

// check refuses, before any work is done, an output that would replace an input.
func (f *outputFlags) check(inputs ...string) error {
	if f.toStdout() {
		return nil
	}
	if info, err := os.Stat(f.path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder; name a file", f.path)
	}
	if _, err := os.Stat(filepath.Dir(f.path)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s; create it first", f.path, filepath.Dir(f.path))
	}
	return checkNotInput(f.path, inputs)
}

func checkNotInput(output string, inputs []string) error {
	target, err := os.Stat(output)
	if err != nil {
		return nil
	}
	for _, input := range inputs {
		source, err := os.Stat(input)
		if input == stdinPath {
			source, err = os.Stdin.Stat()
		}
		if err == nil && target.Mode().IsRegular() && os.SameFile(source, target) {
			return fmt.Errorf("%s is an input, and would be overwritten; choose another name", output)
		}
	}
	return nil
}

// write sends the result to standard output, or to the file, whole or not at all.
func (f *outputFlags) write(cmd *cobra.Command, print func(io.Writer) error) error {
	if !f.toStdout() {
		return atomicfile.Write(f.path, print)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	if f.colored() {
		// This turns escape codes into calls for a Windows console too old to know them.
		out.Reset(color.Output)
	}
	if err := print(out); err != nil {
		out.Flush()
		return err
	}
	return out.Flush()
}

// samePath reports whether two paths name one file, which need not exist yet.
func samePath(a, b string) bool {
	if infoA, err := os.Stat(a); err == nil {
		infoB, err := os.Stat(b)
		return err == nil && os.SameFile(infoA, infoB)
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
