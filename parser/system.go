package parser

import (
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// systemRow answers "||". It says what the banner does, in a log that was opened after it.
//
//	.  0 64-bit Kernel bitmap dump: C:\Windows\MEMORY.DMP
//	.  0 Full memory user mini dump: C:\dumps\app.dmp
type systemRow struct {
	Kind []string `parser:"'.' Num ((Num '-'? | Quantity) ('bit' | Word)?)? @('Full' | 'memory' | 'User' | 'user' | 'mini' | 'Kernel' | 'kernel' | 'bitmap' | 'summary' | 'triage' | 'Active')+ 'dump' ':'"`
	Path tail     `parser:"@@"`
}

func (g *systemRow) apply(a *assembler, l *line) bool {
	kind, path := strings.ToLower(strings.Join(g.Kind, " ")), g.Path.text(l)
	if a.target.DumpFile != "" && !strings.EqualFold(a.target.DumpFile, path) {
		return true // one of several systems in a session
	}
	a.target.DumpFile, a.recognised = path, true
	switch {
	case a.target.DumpKind != "":
	case strings.Contains(kind, "full"):
		a.target.DumpKind = model.FullDump
	case strings.Contains(kind, "mini"), strings.Contains(kind, "triage"):
		a.target.DumpKind = model.MiniDump
	case strings.Contains(kind, "summary"):
		a.target.DumpKind = model.KernelDump
	}
	return true
}
