package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/patterns"
)

// What fits the one screen that the reader has. --verbose lifts these limits.
const (
	maxStoriesPerPattern = 3
	maxNotesPerPattern   = 2
	maxDetails           = 8
	maxQuoted            = 4
	maxConsequences      = 4
	maxGaps              = 4
	maxCommands          = 3
	quoteWidth           = 120
	textWidth            = 116
)

// Text writes the report for a person.
func Text(w io.Writer, run *Run, options Options) error {
	t := &textPrinter{out: bufio.NewWriter(w), Options: options}
	for _, input := range run.Inputs {
		if input.Lines > 0 {
			t.input(&input.Report)
		}
	}
	return t.out.Flush()
}

type textPrinter struct {
	Options
	out     *bufio.Writer
	started bool
	report  *dumpscan.Report
	// consequences holds each finding's, by the id of their first cause. Id 0 holds the causes.
	consequences map[int][]patterns.Finding
}

func (t *textPrinter) line(format string, args ...any) {
	fmt.Fprintf(t.out, format+"\n", args...)
}

// paint makes text safe for a terminal, and then colours it.
func (t *textPrinter) paint(text string, attributes ...color.Attribute) string {
	text = words.Printable(text)
	if !t.Color || len(attributes) == 0 {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}

// wrapped prints prose under a label, with later lines indented.
func (t *textPrinter) wrapped(label, indent, text string) {
	for _, line := range words.Wrap(words.Printable(text), textWidth) {
		t.line("%s%s", label, line)
		label = indent
	}
}

// upTo returns how many of count items to print.
func (t *textPrinter) upTo(count, limit int) int {
	if t.Verbose {
		return count
	}
	return min(count, limit)
}

func (t *textPrinter) input(r *dumpscan.Report) {
	if t.started {
		t.line("")
	}
	t.started, t.report, t.consequences = true, r, Consequences(r.Findings)
	t.heading()
	var stories, notes []patterns.Finding
	for _, f := range t.consequences[0] {
		if t.worst(f) == patterns.Info {
			notes = append(notes, f)
		} else {
			stories = append(stories, f)
		}
	}
	if len(stories) == 0 {
		t.line("\n%s That is not proof of health: it covers only what the log shows.", t.paint("No fault was found.", color.Bold))
	}
	t.capped(stories, maxStoriesPerPattern, t.story)
	// With nothing worse to show, a note or two is what the reader came for.
	if t.Verbose || len(stories) == 0 && len(notes) == 1 {
		t.capped(notes, maxNotesPerPattern, t.story)
	} else if len(notes) > 0 {
		t.line("")
		t.capped(notes, maxNotesPerPattern, t.note)
	}
	t.line("")
	t.gaps()
	t.totals()
}

// Consequences groups findings by the id of their first cause. Those with none are under 0.
func Consequences(findings []patterns.Finding) map[int][]patterns.Finding {
	groups := map[int][]patterns.Finding{}
	for _, f := range findings {
		cause := 0
		if len(f.CausedBy) > 0 {
			cause = f.CausedBy[0]
		}
		groups[cause] = append(groups[cause], f)
	}
	return groups
}

// beneath returns every consequence of a finding, however indirect.
func (t *textPrinter) beneath(cause patterns.Finding) (all []patterns.Finding) {
	for _, f := range t.consequences[cause.ID] {
		all = append(append(all, f), t.beneath(f)...)
	}
	return all
}

func (t *textPrinter) worst(cause patterns.Finding) patterns.Severity {
	worst := cause.Severity
	for _, f := range t.beneath(cause) {
		worst = max(worst, f.Severity)
	}
	return worst
}

func (t *textPrinter) heading() {
	name := t.paint(DisplayPath(t.report.Path), color.Bold)
	if targets := t.report.Targets; len(targets) == 1 {
		t.line("%s: %s", name, DescribeTarget(targets[0]))
		return
	}
	t.line("%s: %s", name, words.Count(len(t.report.Targets), "target"))
	shown := t.upTo(len(t.report.Targets), 5)
	for i, target := range t.report.Targets[:shown] {
		t.line("  target %d, from line %d: %s", i+1, target.Line, t.paint(strings.TrimSuffix(DescribeTarget(target)+", "+target.DumpFile, ", ")))
	}
	if rest := len(t.report.Targets) - shown; rest > 0 {
		t.line("  and %s more", words.Number(rest))
	}
}

// DisplayPath names an input for a person.
func DisplayPath(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// DescribeTarget is "kernel dump, x64, 212 processes, 2,904 threads".
func DescribeTarget(target dumpscan.Target) string {
	mode := map[string]string{"kernel": "kernel", "user": "user-mode", "": "debugger"}[string(target.Mode)]
	parts := []string{mode + " log", string(target.Arch)}
	switch {
	case target.DumpFile != "":
		parts[0] = mode + " dump"
	case target.Live:
		parts[0] = "live " + mode + " session"
	}
	for _, counted := range []struct {
		count, least int
		noun         string
	}{{target.Stops, 2, "stop"}, {target.Processes, 1, "process"}, {target.Threads, 1, "thread"}, {target.Modules, 1, "module"}} {
		if counted.count >= counted.least {
			parts = append(parts, words.Count(counted.count, counted.noun))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// capped prints the first few findings of each pattern, and counts the others.
func (t *textPrinter) capped(findings []patterns.Finding, limit int, show func(patterns.Finding)) {
	counts := map[string]int{}
	var over []string
	for _, f := range findings {
		if counts[f.Pattern]++; counts[f.Pattern] <= limit || t.Verbose {
			show(f)
		} else if counts[f.Pattern] == limit+1 {
			over = append(over, f.Pattern)
		}
	}
	for _, pattern := range over {
		t.line("  ... and %s of %s (--verbose shows them)", words.Count(counts[pattern]-limit, "more finding"), pattern)
	}
}

var severityColors = map[patterns.Severity]color.Attribute{patterns.Error: color.FgRed, patterns.Warning: color.FgYellow, patterns.Info: color.FgCyan}

func (t *textPrinter) headline(f patterns.Finding, summary ...color.Attribute) {
	var marks []string
	if f.Confidence != patterns.Certain {
		marks = append(marks, string(f.Confidence))
	}
	if place := Place(t.report, f); place != "" {
		marks = append(marks, place)
	}
	suffix := ""
	if len(marks) > 0 {
		suffix = t.paint(" ["+strings.Join(marks, ", ")+"]", color.Faint)
	}
	t.line("%s  %s  %s%s", t.paint(f.Severity.String(), severityColors[f.Severity], color.Bold), t.paint(f.Pattern, severityColors[f.Severity]), t.paint(f.Summary, summary...), suffix)
}

// Place says where a finding belongs, or is empty when the log has only one place.
func Place(r *dumpscan.Report, f patterns.Finding) string {
	var parts []string
	if len(r.Targets) > 1 {
		parts = append(parts, fmt.Sprint("target ", f.Target))
	}
	if f.Target > 0 && f.Target <= len(r.Targets) && r.Targets[f.Target-1].Stops > 1 {
		parts = append(parts, fmt.Sprint("stop ", f.Stop))
	}
	return strings.Join(parts, ", ")
}

func (t *textPrinter) note(f patterns.Finding) {
	t.headline(f)
	for _, consequence := range t.beneath(f) {
		t.headline(consequence)
	}
}

func (t *textPrinter) story(f patterns.Finding) {
	t.line("")
	t.headline(f, color.Bold)
	shown := t.upTo(len(f.Details), maxDetails)
	for _, detail := range f.Details[:shown] {
		t.wrapped("  ", "    ", detail)
	}
	if rest := len(f.Details) - shown; rest > 0 {
		t.line("  ... and %s (--verbose shows them)", words.Count(rest, "more line"))
	}
	if f.Blame != nil {
		t.line("  %s %s", map[bool]string{false: "Blame:", true: "Victim:"}[f.Blame.Victim], t.paint(DescribeBlame(f.Blame)))
	}
	t.quotes(f.Evidence[:t.upTo(len(f.Evidence), maxQuoted)])
	next, consequences := f.Next, t.beneath(f)
	label := "  Leads to: "
	for _, consequence := range consequences[:t.upTo(len(consequences), maxConsequences)] {
		t.line("%s%s: %s", label, t.paint(consequence.Pattern, severityColors[consequence.Severity]), t.paint(consequence.Summary))
		label = strings.Repeat(" ", len(label))
		if len(next) == 0 {
			next = consequence.Next
		}
	}
	if rest := len(consequences) - t.upTo(len(consequences), maxConsequences); rest > 0 {
		t.line("%s... and %s more", label, words.Number(rest))
	}
	label = "  Next: "
	for _, command := range next[:t.upTo(len(next), maxCommands)] {
		t.line("%s%s", label, t.paint(string(command), color.FgGreen))
		label = strings.Repeat(" ", len(label))
	}
}

// DescribeBlame is "vendor!ScanFile+0x1a (Vendor Inc., 2.1.0.7) at c:\src\scan.c:40".
func DescribeBlame(b *patterns.Blame) string {
	text := strings.Trim(b.Module+"!"+b.Function, "!")
	if b.Offset != 0 {
		text += fmt.Sprintf("+%#x", uint64(b.Offset))
	}
	if about := strings.Trim(b.Vendor+", "+b.Version, ", "); about != "" {
		text += " (" + about + ")"
	}
	if b.Source != "" {
		text += fmt.Sprintf(" at %s:%d", b.Source, b.SourceLine)
	}
	return text
}

// quotes prints log lines in the log's order, with their columns closed up.
func (t *textPrinter) quotes(evidence []patterns.Evidence) {
	for _, e := range slices.SortedFunc(slices.Values(evidence), func(a, b patterns.Evidence) int { return cmp.Compare(a.Line, b.Line) }) {
		text := strings.Join(strings.Fields(e.Text), " ")
		if !t.Verbose {
			text = shortenQuote(text)
		}
		t.line("%s %s", t.paint(fmt.Sprintf("%9d |", e.Line), color.Faint), t.paint(text))
	}
}

// shortenQuote drops a frame's argument columns before it cuts the line's end, as
// the call site is what the line was cited for.
func shortenQuote(text string) string {
	if parts := strings.SplitN(text, " : ", 3); len(parts) == 3 && len(text) > quoteWidth && strings.Trim(parts[1], "0123456789abcdef`- ") == "" {
		text = parts[0] + " : ... : " + parts[2]
	}
	return words.Shorten(text, quoteWidth)
}

func (t *textPrinter) gaps() {
	var leads []patterns.NotChecked
	var missing []string
	for _, gap := range t.report.NotChecked {
		switch {
		case !gap.Absent:
			if !slices.ContainsFunc(leads, func(lead patterns.NotChecked) bool { return lead.Reason == gap.Reason }) {
				leads = append(leads, gap)
			}
		case len(gap.Run) > 0:
			if text := fmt.Sprintf("%s (%s)", gap.Missing(), gap.Run[0]); !slices.Contains(missing, text) {
				missing = append(missing, text)
			}
		}
	}
	shown := t.upTo(len(leads), maxGaps)
	for _, lead := range leads[:shown] {
		t.wrapped("Not checked: ", "  ", lead.Reason+".")
		for i, command := range lead.Run[:t.upTo(len(lead.Run), maxCommands)] {
			t.line("  %s %s", map[bool]string{true: "Run:", false: "    "}[i == 0], t.paint(string(command), color.FgGreen))
		}
	}
	if rest := len(leads) - shown; rest > 0 {
		t.line("Not checked: %s (--verbose shows them).", words.Count(rest, "more question"))
	}
	// With a fault in hand, the list of all that the log lacks is a distraction.
	faulty := slices.ContainsFunc(t.report.Findings, func(f patterns.Finding) bool { return f.Severity > patterns.Info })
	if len(missing) > 0 && (!faulty || t.Verbose) {
		t.wrapped("Not in this log: ", "  ", words.List(missing, t.upTo(len(missing), 6))+".")
	}
}

func (t *textPrinter) totals() {
	r := t.report
	counts := map[patterns.Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	text := fmt.Sprintf("%s, %s, %s. %s", words.Count(counts[patterns.Error], "error"), words.Count(counts[patterns.Warning], "warning"),
		words.Count(counts[patterns.Info], "note"), words.Count(r.Lines, "line"))
	if r.UnreadLines > 0 {
		text += fmt.Sprintf(", %s not understood", words.Number(r.UnreadLines))
		if !t.Verbose {
			text += " (--verbose lists them)"
		}
	}
	if len(r.SkippedLines) > 0 {
		text += fmt.Sprintf(", %s skipped for being over 1 MiB (first: line %d)", words.Number(len(r.SkippedLines)), r.SkippedLines[0])
	}
	t.line("%s.", text)
	if t.Verbose {
		t.quotes(r.Unread)
	}
}
