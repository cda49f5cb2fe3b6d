package parser

import (
	"bytes"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

func bannerGrammars() []*grammar {
	return []*grammar{form[debuggerBanner](), form[dumpFileLine](), form[dumpKindLine](), form[versionLine](), form[uptimeLine](), form[machineLine](), form[systemRow]()}
}

// debuggerBanner starts a session.
//
//	Microsoft (R) Windows Debugger Version 10.0.22621.2428 AMD64
//	*** wait with pending attach
type debuggerBanner struct {
	Attach  bool `parser:"('Microsoft' '(' 'R' ')' 'Windows' 'Debugger' | @('**' 'wait' 'with' 'pending' 'attach' | 'Waiting' 'to' 'reconnect'))"`
	Version tail `parser:"@@?"`
}

func (g *debuggerBanner) apply(a *assembler, l *line) bool {
	a.newTarget(l)
	a.recognised, a.target.Live = true, g.Attach
	return true
}

// dumpFileLine names the dump being opened.
//
//	Loading Dump File [C:\Windows\MEMORY.DMP]
//	Loading core dump: /tmp/core_1 ...
type dumpFileLine struct {
	Core bool `parser:"'Loading' ('Dump' 'File' '[' | @'core' 'dump' ':')"`
	Path tail `parser:"@@"`
}

func (g *dumpFileLine) apply(a *assembler, l *line) bool {
	a.newTarget(l)
	a.recognised = true
	a.target.DumpFile, a.target.DotnetDump = strings.TrimRight(g.Path.text(l), "]. "), g.Core
	return true
}

// dumpKindLine says what the dump holds.
//
//	User Mini Dump File with Full Memory: Only application data is available
//	Kernel Bitmap Dump File: Kernel address space is available, User address space may not be available.
type dumpKindLine struct {
	Kind   []string `parser:"(Num '-'? | Quantity)? @('User' | 'Mini' | 'Kernel' | 'Summary' | 'Bitmap' | 'Complete' | 'Full' | 'Generated' | 'Triage')+ 'Dump' 'File'"`
	Memory bool     `parser:"@('with' 'Full' 'Memory')?"`
	Note   tail     `parser:"':' @@"`
}

func (g *dumpKindLine) apply(a *assembler, l *line) bool {
	kind, mode := strings.Join(g.Kind, " "), model.KernelMode
	if g.Kind[0] == "User" {
		mode = model.UserMode
	}
	switch {
	case g.Memory, strings.Contains(kind, "Complete"), bytes.HasPrefix(g.Note.bytes(l), []byte("Full")):
		a.target.DumpKind = model.FullDump
	case strings.Contains(kind, "Mini"), strings.Contains(kind, "Triage"):
		a.target.DumpKind = model.MiniDump
	case mode == model.KernelMode:
		a.target.DumpKind = model.KernelDump
	}
	a.recognised = true
	a.sawMode(mode)
	return true
}

// versionLine describes the target's system.
//
//	Windows 10 Kernel Version 19041 MP (4 procs) Free x64
//	Windows Vista Version 6000 (Service Pack 1) MP (2 procs) Free x86 compatible
type versionLine struct {
	Kernel     bool `parser:"'Windows' (~('Kernel' | 'Version'))* @'Kernel'? 'Version'"`
	Build      num  `parser:"@@ ('(' 'Service' 'Pack' Num ')')?"`
	Processors num  `parser:"('UP' | 'MP') ('(' @@ 'procs' ')')? ('Free' | 'Checked')"`
	Machine    tail `parser:"@@"`
}

func (g *versionLine) apply(a *assembler, l *line) bool {
	t := a.target
	t.Build, t.Processors = model.Some(g.Build.count(l)), model.Some(max(1, g.Processors.count(l)))
	if g.Kernel {
		a.sawMode(model.KernelMode)
	}
	for prefix, arch := range map[string]model.Arch{"x86": model.X86, "x64": model.X64, "ARM 64": model.ARM64} {
		if strings.HasPrefix(g.Machine.text(l), prefix) {
			t.Arch, a.session.archStated = arch, true
		}
	}
	a.recognised = true
	return true
}

// uptimeLine comes from the banner or from .time.
//
//	Process Uptime: 0 days 0:25:00.000
type uptimeLine struct {
	Process bool  `parser:"('System' | @'Process') 'Uptime' ':'"`
	Time    clock `parser:"@@"`
}

func (g *uptimeLine) apply(a *assembler, l *line) bool {
	t, uptime := a.target, model.Some(g.Time.duration(l))
	if g.Process {
		t.ProcessUptime = uptime
	} else {
		t.SystemUptime = uptime
	}
	if g.Process || !t.ProcessUptime.Known {
		t.UptimeLine = l.number
	}
	a.recognised = true
	return true
}

// machineLine names the computer, in a banner or in MEX's !di.
//
//	Machine Name: BUILD07
type machineLine struct {
	Name word `parser:"('Machine' | 'Computer') 'Name' ':' @@"`
}

func (g *machineLine) apply(a *assembler, l *line) bool {
	a.target.Machine = g.Name.text(l)
	return true
}
