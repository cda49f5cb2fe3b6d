package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/dumpscan/dumpscan/internal/inputs"
	"github.com/dumpscan/dumpscan/internal/words"
)

// progress counts what has been read. A nil one counts nothing.
type progress struct{ bytes, files atomic.Int64 }

func (p *progress) read(bytes int) {
	if p != nil {
		p.bytes.Add(int64(bytes))
	}
}

func (p *progress) fileDone() { p.files.Add(1) }

// eraseBar holds the function that takes the current bar off the screen.
var eraseBar atomic.Pointer[func()]

// showProgress keeps a bar on a terminal's stderr until end is called. A run that is
// over in a moment never shows one, and neither does a paste.
func (f *inputFlags) showProgress(files []inputs.File) (end func()) {
	f.progress = new(progress)
	erase := func() {}
	pasting := slices.ContainsFunc(files, func(file inputs.File) bool { return file.Path == stdinPath }) && isTerminal(os.Stdin)
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" && !pasting {
		const moment, redraw = 500 * time.Millisecond, 100 * time.Millisecond
		erase = f.progress.draw(os.Stderr, files, moment, redraw)
		eraseBar.Store(&erase)
	}
	return func() {
		erase()
		f.progress = nil
	}
}

// draw draws on its own goroutine, so that reading never waits for the terminal.
func (p *progress) draw(w io.Writer, files []inputs.File, after, every time.Duration) (erase func()) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		var bar *progressbar.ProgressBar
		for wait := after; ; wait = every {
			select {
			case <-stop:
				if bar != nil {
					bar.Clear()
				}
				return
			case <-time.After(wait):
			}
			if bar == nil {
				bar = newBar(w, files)
			}
			if len(files) > 1 {
				bar.Describe(fmt.Sprintf("%s of %s", words.Number(p.files.Load()), words.Count(len(files), "log")))
			}
			// The last step is left out: the bar would end while the detectors still run.
			if read, size := p.bytes.Load(), bar.GetMax64(); size > 0 {
				bar.Set64(min(read, size-1))
			} else {
				bar.Set64(read)
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
}

func newBar(w io.Writer, files []inputs.File) *progressbar.ProgressBar {
	var size int64
	for _, file := range files {
		size += file.Size
	}
	if size == 0 {
		size = -1 // a pipe gets a spinner
	}
	return progressbar.NewOptions64(size, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("Reading"),
		progressbar.OptionSetTheme(progressbar.ThemeASCII), progressbar.OptionSetWidth(20), progressbar.OptionShowBytes(true),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
}
