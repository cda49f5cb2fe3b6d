package report

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dumpscan/dumpscan/internal/view"
)

func TestStacksFitTwoScreens(t *testing.T) {
	dump := append([]byte("Loading Dump File [C:\\MEMORY.DMP]\n"), serverLog(t, 150)...)
	for _, dumps := range []int{1, 6} {
		r := &runOfLog(t, bytes.NewReader(bytes.Repeat(dump, dumps))).Inputs[0].Report
		var targets []view.Stacks
		for i := range r.Targets {
			targets = append(targets, view.GroupStacks(r, i+1, 0, view.StackFilter{}))
		}
		var out strings.Builder
		if err := Stacks(&out, r, targets, false, Options{}); err != nil {
			t.Fatal(err)
		}
		text := out.String()
		if lines := strings.Count(text, "\n"); lines > maxStackLines || lines < maxStackLines/2 {
			t.Errorf("%d dumps take %d lines:\n%s", dumps, lines, text)
		}
		if first := strings.Split(text, "\n\n")[1]; !strings.HasPrefix(first, "deadlocked") {
			t.Errorf("%d dumps do not lead with the deadlock:\n%s", dumps, first)
		}
		if dumps > 1 {
			continue
		}
		// Every group is in full, on a line, or in the count of the rest.
		shown := len(regexp.MustCompile(`(?m)^(?:[a-z]+  |\s+[\d,]+  [a-z]+ )`).FindAllString(text, -1))
		rest, _ := strconv.Atoi(regexp.MustCompile(`and (\d+) more groups`).FindStringSubmatch(text)[1])
		if shown+rest != len(targets[0].Groups) {
			t.Errorf("%d groups are shown and %d counted, of %d", shown, rest, len(targets[0].Groups))
		}
	}
}

func TestFoldingKeepsTheKeyFrame(t *testing.T) {
	const depth = 30
	for key := range depth {
		frames := make([]view.Frame, depth)
		for i := range frames {
			frames[i] = view.Frame{Site: fmt.Sprint("f", i), Key: i == key, Plumbing: i < 3 || i == depth-1}
		}
		if kept := foldFrames(frames, false); !slices.Contains(kept, frames[key]) || len(kept) > maxFrames+1 {
			t.Errorf("with frame %d the key, it keeps %v", key, kept)
		}
	}
}
