package script

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
	"github.com/dumpscan/dumpscan/patterns"
)

// maxPerPattern keeps a log with a thousand findings of one kind from asking for a thousand stacks.
const maxPerPattern = 10

// Next returns the commands that one target's findings and gaps call for, less those
// that the log shows were run. Targets count from 1.
func Next(r *dumpscan.Report, target int) *Script {
	t := r.Log.Targets[target-1]
	f := &followUp{target: t, asked: map[string]bool{}, sections: []Section{}, counts: map[string]int{}}
	if !t.Live { // a live target has moved on, and the same command has more to say
		for _, c := range t.Commands {
			f.asked[spell(c)] = true
		}
	}
	gaps := slices.DeleteFunc(slices.Clone(r.NotChecked), func(gap patterns.NotChecked) bool { return gap.Target != target })
	faulty := false
	for _, finding := range r.Findings {
		if finding.Target == target {
			faulty = faulty || finding.Severity > patterns.Info
			f.ask(finding.Pattern, fmt.Sprintf("%s %s: %s", finding.Severity, finding.Pattern, finding.Summary), finding.Next)
		}
	}
	for _, gap := range gaps {
		if !gap.Absent {
			f.ask(gap.Pattern, "Not checked: "+gap.Reason, gap.Run)
		}
	}
	for _, step := range FirstLook(t) {
		f.ask("", fmt.Sprintf("First look, step %d: %s", step.Step, step.Title), step.Run)
	}
	// Some of these take hours on a large dump, which only an open question is worth.
	for _, gap := range gaps {
		if gap.Absent && !faulty {
			f.ask(gap.Pattern, "Not in this log: "+gap.Missing(), gap.Run)
		}
	}
	return f.script(r, target)
}

type followUp struct {
	target   *model.Target
	sections []Section
	// asked holds what was run or is in the script already, in lower case.
	asked  map[string]bool
	counts map[string]int
	// cut counts the requests left out for being over maxPerPattern.
	cut int
}

func spell(c model.Command) string {
	text := strings.Join(append([]string{c.Typed}, c.Args...), " ")
	switch {
	case c.AllThreads && c.Name == "k":
		text = "~*" + text
	case c.AllThreads:
		text = "~*e " + text
	case c.Name == "k", c.Name == "r", c.Name == "!clrstack" && len(c.Args) == 0:
		return "" // of some thread or context, and not always the one in question
	}
	return key(patterns.Command(text))
}

// key makes equal the ways to spell one command.
func key(command patterns.Command) string {
	fields := strings.Fields(strings.ToLower(strings.ReplaceAll(string(command), "`", "")))
	for i, field := range fields {
		if fields[i] = strings.TrimPrefix(field, "!"); i > 0 && len(field) >= 8 {
			fields[i] = strings.TrimLeft(strings.TrimPrefix(fields[i], "0x"), "0")
		}
	}
	return strings.Join(fields, " ")
}

// ask adds the commands that are new. After one that changes the context, the same
// words print something else, so they are new if that command is.
func (f *followUp) ask(pattern, why string, commands []patterns.Command) {
	var kept []patterns.Command
	isNew := func(c patterns.Command) bool {
		return slices.ContainsFunc(parts(c), func(part patterns.Command) bool { return !f.asked[key(part)] }) && !f.asked[key(c)]
	}
	inContext := false
	for _, command := range commands {
		if command == "" || strings.ContainsAny(string(command), "\r\n") {
			continue
		}
		if inContext && dependsOnContext(command) || isNew(command) {
			kept, inContext = append(kept, command), inContext || changesContext(command)
		}
	}
	if len(kept) == 0 {
		return
	}
	if f.counts[pattern]++; pattern != "" && f.counts[pattern] > maxPerPattern {
		f.cut++
		return
	}
	for _, command := range kept {
		f.asked[key(command)] = true
	}
	if slices.ContainsFunc(kept, setsRegisters) {
		kept = append(kept, ".cxr") // back to the current thread's own registers
	}
	f.sections = append(f.sections, section(words.Shorten(why, 200), kept...))
}

func dependsOnContext(command patterns.Command) bool {
	return !strings.HasPrefix(string(command), "~") && slices.Contains([]string{"k", "r", "dv", "lm", "!clrstack", "!pe", "!dso", "!teb", "!peb", ".reload"}, name(command))
}

func setsRegisters(command patterns.Command) bool {
	return slices.ContainsFunc(parts(command), func(part patterns.Command) bool {
		return slices.Contains([]string{".ecxr", ".cxr", ".trap", ".exptr", ".tss"}, name(part))
	})
}

func (f *followUp) script(r *dumpscan.Report, target int) *Script {
	t := f.target
	s := &Script{File: "next.txt", Sections: f.sections, bare: t.DotnetDump}
	if len(s.Sections) == 0 {
		s.About = []string{"There is nothing more to ask: the log holds all that its findings call for."}
		return s
	}
	dump := "the.dmp"
	if t.DumpFile != "" && isPlainPath(t.DumpFile) {
		dump = t.DumpFile
	}
	if t.DotnetDump {
		// It cannot write a log, and its banner in the output would start a new target.
		s.About, s.Run = []string{"Type these at dotnet-dump's prompt, copy them and their output to the end of the log, then analyze again."}, fmt.Sprintf(`dotnet-dump analyze "%s"`, dump)
		return s
	}
	// Output goes to the end of the log, so only the last target can take it there.
	log := "more.log"
	s.About = []string{"Put the output after the rest of this target's log, then analyze again."}
	if ext := strings.ToLower(filepath.Ext(r.Path)); r.Path != "-" && isPlainPath(r.Path) && ext != ".gz" && ext != ".zst" && target == len(r.Targets) {
		log = r.Path
		s.About = []string{fmt.Sprintf("Adds its output to %s. Then analyze that again.", log)}
	}
	if f.cut > 0 {
		s.About = append(s.About, fmt.Sprintf("It leaves out %s, as it takes %d for each pattern.", words.Count(f.cut, "more request"), maxPerPattern))
	}
	s.Log = log
	debugger := map[bool]string{true: "kd", false: "cdb"}[t.Mode == model.KernelMode]
	s.Run, s.opening = runLine(debugger, dump, s.File), fmt.Sprintf(`.logappend "%s"`, log)
	return s
}

// isPlainPath reports whether a path can stand in quotes, in a shell or the debugger, and mean only itself.
func isPlainPath(path string) bool {
	return path != "" && words.Printable(path) == path && !strings.ContainsAny(path, "\";$`%!&|<>^*?\u201c\u201d\u201e") && !strings.HasSuffix(path, `\`)
}
