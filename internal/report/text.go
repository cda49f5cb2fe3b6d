package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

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
	maxSuppressed        = 3
	maxTargets           = 5
	maxCommands          = 3
	quoteWidth           = 120
	textWidth            = 116
)

// Text writes the report for a person.
func Text(w io.Writer, run *Run, options Options) error {
	t := &textPrinter{out: bufio.NewWriter(w), Options: options}
	for _, input := range run.detailed(options.Verbose) {
		t.input(input)
	}
	if len(run.Inputs) > 1 {
		t.closingTable(run)
	}
	t.stale(run.Baseline)
	return t.out.Flush()
}

type textPrinter struct {
	Options
	out     *bufio.Writer
	started bool
	report  *Input
	// consequences holds each finding's, by the id of their first cause. Id 0 holds the causes.
	consequences map[int][]patterns.Finding
}

func (t *textPrinter) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	// GitHub Actions obeys a line that starts with "::".
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", "...::", 1)
	}
	fmt.Fprintln(t.out, text)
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

func (t *textPrinter) input(r *Input) {
	t.section()
	t.report, t.consequences = r, Consequences(r.Findings)
	t.heading()
	stories, notes := t.stories()
	if len(stories) == 0 {
		t.line("\n%s %s", t.paint(allClear(r), color.Bold), notProof)
	}
	t.capped(stories, maxStoriesPerPattern, t.story)
	// With nothing worse to show, a note or two is what the reader came for.
	if t.Verbose || len(stories) == 0 && len(notes) == 1 {
		t.capped(notes, maxNotesPerPattern, t.story)
	} else if len(notes) > 0 {
		t.line("")
		t.capped(notes, maxNotesPerPattern, t.note)
	}
	t.suppressed()
	t.line("")
	t.gaps()
	t.totals()
}

// stories parts the causes into those that are or lead to a fault, and the rest.
func (t *textPrinter) stories() (stories, notes []patterns.Finding) {
	for _, f := range t.consequences[0] {
		if isFault(f) || slices.ContainsFunc(t.beneath(f), isFault) {
			stories = append(stories, f)
		} else {
			notes = append(notes, f)
		}
	}
	return stories, notes
}

// beneath returns every consequence of a finding, however indirect.
func (t *textPrinter) beneath(cause patterns.Finding) (all []patterns.Finding) {
	for _, f := range t.consequences[cause.ID] {
		all = append(append(all, f), t.beneath(f)...)
	}
	return all
}

// next returns a story's commands: those of its cause, or else of the first consequence with any.
func (t *textPrinter) next(cause patterns.Finding) []patterns.Command {
	for _, f := range append([]patterns.Finding{cause}, t.beneath(cause)...) {
		if len(f.Next) > 0 {
			return f.Next
		}
	}
	return nil
}

func (t *textPrinter) heading() {
	name := t.paint(DisplayPath(t.report.Path), color.Bold)
	if targets := t.report.Targets; len(targets) == 1 {
		t.line("%s: %s", name, DescribeTarget(targets[0]))
		return
	}
	t.line("%s: %s", name, words.Count(len(t.report.Targets), "target"))
	shown := t.upTo(len(t.report.Targets), maxTargets)
	for i, target := range t.report.Targets[:shown] {
		t.line("  target %d, from line %d: %s", i+1, target.Line, t.paint(strings.TrimSuffix(DescribeTarget(target)+", "+target.DumpFile, ", ")))
	}
	if rest := len(t.report.Targets) - shown; rest > 0 {
		t.line("  and %s more", words.Number(rest))
	}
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
	if place := Place(&t.report.Report, f); place != "" {
		marks = append(marks, place)
	}
	suffix := ""
	if len(marks) > 0 {
		suffix = t.paint(" ["+strings.Join(marks, ", ")+"]", color.Faint)
	}
	t.line("%s  %s  %s%s", t.paint(f.Severity.String(), severityColors[f.Severity], color.Bold), t.paint(f.Pattern, severityColors[f.Severity]), t.paint(f.Summary, summary...), suffix)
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
		t.line("  %s %s", blameLabel(f.Blame), t.paint(DescribeBlame(f.Blame)))
	}
	t.quotes(f.Evidence[:t.upTo(len(f.Evidence), maxQuoted)])
	next, consequences := t.next(f), t.beneath(f)
	label := "  Leads to: "
	for _, consequence := range consequences[:t.upTo(len(consequences), maxConsequences)] {
		t.line("%s%s: %s", label, t.paint(consequence.Pattern, severityColors[consequence.Severity]), t.paint(consequence.Summary))
		label = strings.Repeat(" ", len(label))
	}
	if rest := len(consequences) - t.upTo(len(consequences), maxConsequences); rest > 0 {
		t.line("%s... and %s more", label, words.Number(rest))
	}
	label = "  Next: "
	for _, command := range next[:t.upTo(len(next), maxCommands)] {
		t.line("%s%s", label, t.paint(string(command), color.FgGreen))
		label = strings.Repeat(" ", len(label))
	}
	if t.Verbose {
		t.line("  %s", t.paint(fmt.Sprintf("Fingerprint: %s (%s)", f.Fingerprint, f.Signature), color.Faint))
	}
}

// quotes prints log lines in the log's order, with their columns closed up.
func (t *textPrinter) quotes(evidence []patterns.Evidence) {
	for _, e := range inLogOrder(evidence) {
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
	leads, missing := gapsOf(t.report)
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
	if len(missing) > 0 && (!hasFault(t.report) || t.Verbose) {
		t.wrapped("Not in this log: ", "  ", words.List(missing, t.upTo(len(missing), 6))+".")
	}
}

// suppressed gives a line to each accepted finding whose cause is not one too.
func (t *textPrinter) suppressed() {
	accepted := slices.DeleteFunc(slices.Clone(t.report.Suppressed), func(s Suppressed) bool {
		return !t.Verbose && (s.Severity == patterns.Info || slices.ContainsFunc(t.report.Suppressed, func(cause Suppressed) bool { return slices.Contains(s.CausedBy, cause.ID) }))
	})
	for i, s := range accepted[:t.upTo(len(accepted), maxSuppressed)] {
		if i == 0 {
			t.line("")
		}
		t.line("%s", t.paint(fmt.Sprintf("%s  %s  %s%s", s.label(), s.Pattern, s.Summary, s.why()), color.Faint))
	}
}

func (t *textPrinter) totals() {
	r := t.report
	t.line("%s", describeTotals(r, !t.Verbose))
	if t.Verbose {
		t.quotes(r.Unread)
	}
}
