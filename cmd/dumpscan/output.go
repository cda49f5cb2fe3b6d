package main

import (
	"bufio"
	"fmt"
	"io"
	"os"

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
	if err := print(out); err != nil {
		out.Flush()
		return err
	}
	return out.Flush()
}
