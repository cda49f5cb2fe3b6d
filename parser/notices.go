package parser

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// noticeGrammars are chatter, since most can land inside any record.
func noticeGrammars() []*grammar {
	return []*grammar{
		form[damagedDump](), form[missingPage](), form[missingData](), form[sosFailure](), form[extensionFailure](),
		form[loaderError](), form[badObject](), form[lastGoodObject](), form[badObjectRow](), form[unwalkableHeap](),
	}
}

// maxNotices bounds each list of notices. The first of them tell the story.
const maxNotices = 100

// notices is for a line that would make a log by itself, pasted with a question.
func (a *assembler) notices() *model.Notices {
	a.recognised, a.targetHasFact = true, true
	return &a.target.Notices
}

// damagedDump is printed as the dump opens.
//
//	WARNING: Dump file has been truncated.  Data may be missing.
//	THIS DUMP FILE IS PARTIALLY CORRUPT.
type damagedDump struct {
	Truncated bool `parser:"'**'? ( @( 'WARNING' ':' 'Dump' 'file' 'has' 'been' 'truncated' | 'ERROR' ':' 'Directory' 'not' 'present' 'in' 'dump' | ('WARNING' ':')? 'Memory' 'range' 'data' 'only' 'partially' 'present' )"`
	Corrupt   bool `parser:"| @( 'WARNING' ':' 'Dump' 'file' 'has' 'inconsistent' | 'THIS' 'DUMP' 'FILE' 'IS' 'PARTIALLY' 'CORRUPT' | 'KdDebuggerDataBlock' 'is' 'not' 'present' ) )"`
	Rest      tail `parser:"@@?"`
}

func (g *damagedDump) apply(a *assembler, l *line) bool {
	if n := a.notices(); g.Truncated {
		n.Truncated = cmp.Or(n.Truncated, l.number)
	} else {
		n.Corrupt = cmp.Or(n.Corrupt, l.number)
	}
	return true
}

// missingPage is a read that a kernel dump could not serve.
//
//	Page 1a2b3 not present in the dump file. Type ".hh dbgerr004" for details
type missingPage struct {
	Start bool `parser:"@( 'Page' Num ('too' 'large' | 'not' 'present') )"`
	Rest  tail `parser:"@@?"`
}

func (*missingPage) apply(a *assembler, l *line) bool {
	a.noteMissingData(l, true)
	return true
}

// missingData is a command giving up on what the dump holds.
//
//	Stopped scanning because of problem reading critical section debug info
//	"Unable to read handle information"
//	Error in reading nt!_EPROCESS at 0000000000000000
type missingData struct {
	Start bool `parser:"Punct? @( 'Stopped' 'scanning' 'because' | 'Unable' 'to' ('read' 'handle' 'information' | 'get' 'thread' 'times' | 'get' 'value' 'of') | 'Error' 'in' 'reading' Symbol | Num ':' 'Unable' 'to' 'get' 'value' 'of' | 'The' 'user' 'dump' 'currently' 'examined' )"`
	Rest  tail `parser:"@@?"`
}

func (*missingData) apply(a *assembler, l *line) bool {
	a.noteMissingData(l, false)
	return true
}

func (a *assembler) noteMissingData(l *line, pages bool) {
	complaint, all := model.MissingData{Line: l.number, Pages: pages}, &a.target.Notices.MissingData
	// Of several commands on one line, nothing shows which complained.
	if commands := a.session.commands; len(commands) == 1 {
		complaint.Command = commands[0].Name
	}
	if len(*all) < maxNotices && !slices.ContainsFunc(*all, func(m model.MissingData) bool { return m.Command == complaint.Command && m.Pages == pages }) {
		*all = append(*all, complaint)
	}
}

// sosFailure is SOS refusing a command.
//
//	Failed to load data access DLL, 0x80004005
//	Failed to find runtime module (coreclr.dll or clr.dll or libcoreclr.so), 0x80004002
type sosFailure struct {
	DataAccess bool `parser:"( @('Failed' 'to' 'load' 'data' 'access')"`
	Runtime    bool `parser:"| @('Failed' 'to' 'find' 'runtime' ('DLL' | 'module'))"`
	Version    bool `parser:"| @('The' 'version' 'of' 'SOS' 'does' 'not' 'match')"`
	Arch       bool `parser:"| @('SOS' 'does' 'not' 'support' 'the' 'current' 'target') )"`
	Rest       tail `parser:"@@?"`
}

// adviceBlock is the paragraph of advice that follows a failure.
var adviceBlock = &block{name: "advice", loose: true}

func (g *sosFailure) apply(a *assembler, l *line) bool {
	switch {
	case g.DataAccess:
		a.noteSOSFailure(l, model.SOSNoDataAccess)
	case g.Runtime:
		a.noteSOSFailure(l, model.SOSNoRuntime)
	case g.Version:
		a.noteSOSFailure(l, model.SOSWrongVersion)
	default:
		a.noteSOSFailure(l, model.SOSWrongArch)
	}
	return true
}

func (a *assembler) noteSOSFailure(l *line, problem model.SOSProblem) {
	a.enter(adviceBlock)
	n := a.notices()
	if i := slices.IndexFunc(n.SOSFailures, func(f model.SOSFailure) bool { return f.Problem == problem }); i >= 0 {
		n.SOSFailures[i].Last = l.number
	} else {
		n.SOSFailures = append(n.SOSFailures, model.SOSFailure{Line: l.number, Last: l.number, Problem: problem})
	}
}

// extensionFailure is the debugger failing to find an extension, which may be SOS.
//
//	No export clrstack found
//	Unable to find module 'clr'
//	The call to LoadLibrary(C:\Windows\Microsoft.NET\Framework\v4.0.30319\sos) failed, Win32 error 0n193
type extensionFailure struct {
	Command word `parser:"( 'No' 'export' @@ 'found'"`
	Module  word `parser:"| 'Unable' 'to' 'find' 'module' Punct @@ Punct"`
	Library tail `parser:"| 'The' 'call' 'to' 'LoadLibrary' '(' @@ )"`
}

// The commands that only SOS has, and the names of the runtime that .loadby takes.
var (
	sosCommands  = strings.Fields("clrstack clrthreads threads pe printexception syncblk dumpheap eeheap eestack dso dumpobj do gcroot threadpool finalizequeue verifyheap eeversion")
	runtimeNames = strings.Fields("clr coreclr mscorwks")
)

func (g *extensionFailure) apply(a *assembler, l *line) bool {
	library := strings.ToLower(g.Library.text(l))
	file, _, _ := strings.Cut(library, ") failed")
	switch {
	case slices.Contains(sosCommands, strings.ToLower(g.Command.text(l))):
		a.noteSOSFailure(l, model.SOSNotLoaded)
	case slices.Contains(runtimeNames, strings.ToLower(g.Module.text(l))):
		a.noteSOSFailure(l, model.SOSNoRuntime)
	case model.ModuleKey(file) != "sos":
		return false
	case strings.HasSuffix(library, "0n193"): // ERROR_BAD_EXE_FORMAT
		a.noteSOSFailure(l, model.SOSWrongArch)
	default:
		a.noteSOSFailure(l, model.SOSNotLoaded)
	}
	return true
}

// loaderError is a line of loader snaps (gflags +sls).
//
//	1a2c:0f40 @ 81234 - LdrpProcessWork - ERROR: Unable to load DLL: "codec.dll", Parent Module: "C:\app\app.exe", Status: 0xc0000135
//	1a2c:0f40 @ 81234 - LdrpReportError - ERROR: Locating export "Decode" for DLL "C:\app\app.exe" failed with status: 0xc0000139.
type loaderError struct {
	Import bool `parser:"Num ':' Num '@' Num '-' Word '-' 'ERROR' ':' ( @('Unable' 'to' 'load' 'DLL' ':' | 'Loading' (?= Punct))"`
	Export bool `parser:"| @('Locating' 'export')"`
	Start  bool `parser:"| @('Process' 'initialization' 'failed') )"`
	Rest   tail `parser:"@@"`
}

func (g *loaderError) apply(a *assembler, l *line) bool {
	n := a.notices()
	if g.Start {
		n.StartFailed = cmp.Or(n.StartFailed, l.number)
		return true
	}
	// The names stand in quotes. A program that probes for a DLL has no importer, or "(null)".
	parts := bytes.Split(g.Rest.bytes(l), []byte(`"`))
	if len(parts) >= 5 && bytes.ContainsRune(parts[3], '.') && len(n.LoadFailures) < maxNotices {
		n.LoadFailures = append(n.LoadFailures, model.LoadFailure{Line: l.number, Name: string(parts[1]), Export: g.Export, Importer: string(parts[3])})
	}
	return true
}

// badObject is a complaint of !verifyheap or !verifyobj.
//
//	object 000001d2a4c81230: bad member 000001D2A4C90010 at 000001D2A4C81238
//	Object 000001d2a4c81230 has an invalid method table.
//	Could not request method table data for object 000001D2A4C81230 (MethodTable: 0000000000000000).
type badObject struct {
	Address addr `parser:"('Could' 'not' 'request' 'method' 'table' 'data' 'for')? ('object' | 'Object') @@ ':'?"`
	Member  bool `parser:"( '(' 'MethodTable' | @(('has' Num)? Num 'member' | 'contains' 'free' 'object') | 'does' 'not' 'have' 'valid' 'MT' | 'has' 'an' 'invalid' 'method' 'table' | 'size' Num 'too' | 'is' 'too' 'large' )"`
	Rest    tail `parser:"@@?"`
}

func (g *badObject) apply(a *assembler, l *line) bool {
	return a.noteBadObject(l, g.Address, g.Member)
}

// badObjectRow is a row of the table that newer versions of !verifyheap print.
//
//	1    7f6dc4f3e000 7f2dc8808ad0 InvalidObjectReference Object 7f2dc8808ad0 has a bad member at offset 8: 41414141
type badObjectRow struct {
	Address addr `parser:"Num Num @@"`
	Member  bool `parser:"( @('InvalidObjectReference' | 'FreeObjectReference' | 'ObjectReferenceNotPointerAligned') | 'InvalidMethodTable' | 'ObjectTooLarge' | 'InvalidThinlock' | 'SyncBlockMismatch' )"`
	Rest    tail `parser:"@@?"`
}

func (g *badObjectRow) apply(a *assembler, l *line) bool {
	return a.noteBadObject(l, g.Address, g.Member)
}

func (a *assembler) noteBadObject(l *line, address addr, member bool) bool {
	// Given an address, SOS says the same of any number that is not an object's.
	if a.ran("!verifyobj", "!do", "!dumpobj", "!listnearobj", "!lno") {
		return true
	}
	a.enter(adviceBlock)
	walk, walking := a.command("!dumpheap", "!gcroot", "!traverseheap", "!dumpgen")
	inPassing := walking && !slices.Contains(walk.Args, "-verify") && !a.ran("!verifyheap")
	if n := a.notices(); len(n.BadObjects) < maxNotices {
		n.BadObjects = append(n.BadObjects, model.BadObject{Line: l.number, Address: address.address(l), Member: member, InPassing: inPassing})
	}
	return true
}

// lastGoodObject follows a complaint of !verifyheap in the .NET Framework.
//
//	Last good object: 000001D2A4C81208.
type lastGoodObject struct {
	Address addr `parser:"'Last' 'good' 'object' ':' @@ '.'?"`
}

func (g *lastGoodObject) apply(a *assembler, l *line) bool {
	if bad := a.notices().BadObjects; len(bad) > 0 && a.in(adviceBlock) {
		bad[len(bad)-1].After = g.Address.address(l)
	}
	return true
}

// unwalkableHeap warns that what follows may be nonsense.
//
//	The garbage collector data structures are not in a valid state for traversal.
//	The GC heap is not in a valid state for traversal.  (Use -ignoreGCState to override.)
type unwalkableHeap struct {
	Start bool `parser:"@('The' ('garbage' 'collector' 'data' 'structures' 'are' | 'GC' 'heap' 'is') 'not' 'in' Num 'valid' 'state')"`
	Rest  tail `parser:"@@?"`
}

func (*unwalkableHeap) apply(a *assembler, l *line) bool {
	a.enter(adviceBlock)
	n := a.notices()
	n.Collecting = cmp.Or(n.Collecting, l.number)
	return true
}
