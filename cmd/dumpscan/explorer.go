package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/inconshreveable/mousetrap"
	"github.com/spf13/cobra"
)

// startedByExplorer reports a double click, or logs dragged onto the exe. It also turns
// off cobra's own answer to those, which is to refuse to run.
func startedByExplorer() bool {
	cobra.MousetrapHelpText = ""
	return mousetrap.StartedByExplorer()
}

// runInOwnWindow diagnoses the dropped logs, or else a pasted one, and holds the
// window open: Windows closes it as soon as the program ends.
func runInOwnWindow(args []string, keyboard io.Reader) int {
	if len(args) == 0 {
		fmt.Fprintln(os.Stderr, `Drag a log onto dumpscan.exe to diagnose it, or run "dumpscan --help" in a terminal.`)
	}
	// A shortcut can give a command of its own.
	if len(args) == 0 || looksLikeInput(args[0]) {
		args = slices.Insert(args, 0, "analyze")
	}
	code := run(args)
	fmt.Fprint(os.Stderr, "\nPress Enter to close this window.")
	bufio.NewReader(keyboard).ReadString('\n')
	return code
}
