package parser

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

// newestSnapshotVersion is the last form of the snapshot log that is understood.
// Users keep these logs, so every earlier version stays readable.
const newestSnapshotVersion = 1

// snapshotState follows the log that `dumpscan snapshot` writes.
type snapshotState struct {
	// started tells the process from a later one with the same id.
	started string
	// list is the class being listed, and unlisted how many of its rows are still to come.
	list     *model.Listing
	unlisted int
	// part is the last line's class: "threads", "handles" or "regions".
	part   string
	starts []threadStart
	// abandoned holds the names of the abandoned mutexes, to which there can be many handles.
	abandoned map[string]bool

	image   mappedImage
	modules []*model.Module
	// nameless is set once an image has had no file name, so that modules lacks it.
	nameless bool
}

var snapshotBlock = &block{name: "snapshot", end: (*assembler).endSnapshot}

func snapshotGrammars() []*grammar {
	return []*grammar{
		form[snapshotHeader](), form[snapshotLaterHeader](), form[snapshotNote](), form[snapshotSystem](), form[snapshotRequest](),
		form[snapshotProcess](), form[snapshotUsage](), form[snapshotHeading](), form[snapshotEnd](),
		form[snapshotThread](), form[snapshotHandleType](), form[snapshotHandle](), form[snapshotAddresses](), form[snapshotRegion](),
	}
}

// snapshotHeader starts a snapshot. Only its words up to the number are the same in every version.
//
//	dumpscan snapshot version 1 of process 0x1a2c started 2026-03-14T08:00:00.000Z
type snapshotHeader struct {
	Version short    `parser:"'dumpscan' 'snapshot' 'version' @@"`
	PID     prefixed `parser:"'of' 'process' @@"`
	Started tail     `parser:"'started' @@"`
}

func (g *snapshotHeader) apply(a *assembler, l *line) bool {
	version, pid, started := g.Version.count(l), g.PID.id(l), g.Started.text(l)
	if version < 1 || version > newestSnapshotVersion {
		return false
	}
	if earlier := a.target.Snapshot; earlier != nil && earlier.PID == pid && a.snapshot.started == started {
		a.newStop(l)
	} else {
		a.newTarget(l)
	}
	a.enter(snapshotBlock)
	a.snapshot = snapshotState{started: started, abandoned: map[string]bool{}}
	a.target.Mode, a.target.Live = model.UserMode, true
	a.target.Snapshot = &model.Snapshot{Line: l.number, Version: version, PID: pid}
	return true
}

// snapshotLaterHeader starts a log of a version that cannot be read.
type snapshotLaterHeader struct {
	Version short `parser:"'dumpscan' 'snapshot' 'version' @@"`
	Rest    tail  `parser:"@@?"`
}

func (g *snapshotLaterHeader) apply(a *assembler, l *line) bool {
	version := g.Version.count(l)
	if version > newestSnapshotVersion && a.refusal == nil {
		a.refusal = fmt.Errorf("line %d starts a snapshot log of version %d, and this dumpscan reads up to version %d; use a newer dumpscan", l.number, version, newestSnapshotVersion)
	}
	return version > newestSnapshotVersion
}

// snapshotNote is a line for people to read.
//
//	taken 2026-03-14T09:26:53.000Z by "dumpscan v1.0.0"
//	failure "PssWalkSnapshot for handles failed with ERROR_INVALID_HANDLE (Win32 status 6)"
type snapshotNote struct {
	Failure bool `parser:"('taken' | 'minidump' | @'failure')"`
	Text    tail `parser:"@@"`
}

func (g *snapshotNote) apply(a *assembler, l *line) bool {
	if s := a.target.Snapshot; a.in(snapshotBlock) && g.Failure {
		s.Failures = append(s.Failures, l.number)
	}
	return a.in(snapshotBlock)
}

// snapshotSystem describes the machine.
//
//	system Windows 10.0.19045 x64 processors 8
type snapshotSystem struct {
	Build      num `parser:"'system' 'Windows' Num '.' Num '.' @@ Word"`
	Processors num `parser:"'processors' @@"`
}

func (g *snapshotSystem) apply(a *assembler, l *line) bool {
	if a.in(snapshotBlock) {
		processors := g.Processors.count(l)
		a.target.Build, a.target.Processors = model.Some(g.Build.count(l)), model.Optional[int]{Value: processors, Known: processors > 0}
	}
	return a.in(snapshotBlock)
}

// snapshotRequest records what was asked of Windows.
//
//	requested flags 0x00000084 context 0x00000000 access 0x00000410 for threads,handles
type snapshotRequest struct {
	Flags prefixed `parser:"'requested' 'flags' @@ 'context' Num 'access' Num"`
	Parts tail     `parser:"'for' @@"`
}

func (g *snapshotRequest) apply(a *assembler, l *line) bool {
	if a.in(snapshotBlock) {
		a.target.Snapshot.Flags = uint32(g.Flags.hex(l))
	}
	return a.in(snapshotBlock)
}

// snapshotProcess describes the target.
//
//	process 0x1a2c x64 parent 0x3f8 frozen running image "C:\Apps\orders.exe"
type snapshotProcess struct {
	Arch   word `parser:"'process' Num @@ 'parent' Num 'protected'?"`
	Frozen bool `parser:"@'frozen'? ('running' | 'exited' Num)"`
	Image  tail `parser:"'image' @@"`
}

func (g *snapshotProcess) apply(a *assembler, l *line) bool {
	if !a.in(snapshotBlock) {
		return false
	}
	s := a.target.Snapshot
	s.Image = unquoteName(g.Image.text(l))
	if g.Frozen {
		a.stop.Waits.FrozenLine = l.number
	}
	if arch := model.Arch(g.Arch.text(l)); arch == model.X86 || arch == model.X64 || arch == model.ARM64 {
		a.target.Arch, a.session.archStated = arch, true
	}
	a.records.process(&model.Process{PID: s.PID, Image: s.Program()}, l.number)
	return true
}

// snapshotTimes is the age of a process or thread, and the processor time that it has used.
type snapshotTimes struct {
	Age    clock `parser:"'age' @@"`
	User   clock `parser:"'user' @@"`
	Kernel clock `parser:"'kernel' @@"`
}

// snapshotUsage gives the process's totals.
//
//	usage age 1:26:53.000 user 0:00:12.500 kernel 0:00:03.125 private 52428800 working 31457280
type snapshotUsage struct {
	Times snapshotTimes `parser:"'usage' @@ 'private' Num 'working' Num"`
}

func (g *snapshotUsage) apply(a *assembler, l *line) bool {
	if a.in(snapshotBlock) {
		a.target.ProcessUptime, a.target.UptimeLine = model.Some(g.Times.Age.duration(l)), l.number
	}
	return a.in(snapshotBlock)
}

// snapshotHeading starts a class. "at least" means that its walk failed part of the way through.
//
//	threads total 12 listed 12
//	handles at least 40 listed 40
//	regions not captured
type snapshotHeading struct {
	Part   string `parser:"@('threads' | 'handles' | 'regions') ('not' 'captured' | ("`
	Broken bool   `parser:"'total' | @('at' 'least'))"`
	Total  num    `parser:"@@"`
	Listed num    `parser:"'listed' @@)"`
}

func (g *snapshotHeading) apply(a *assembler, l *line) bool {
	if !a.in(snapshotBlock) {
		return false
	}
	s, t, total := &a.snapshot, a.target, g.Total.count(l)
	if s.part = ""; !g.Total.ok() {
		return true
	}
	switch g.Part {
	case "threads":
		s.list = &t.Snapshot.Threads
		if !g.Broken {
			a.stop.ThreadCount, a.stop.ThreadCountLine = model.Some(total), l.number
		}
	case "handles":
		s.list = &t.Snapshot.Handles
		if !g.Broken {
			t.Memory.Handles = append(t.Memory.Handles, &model.HandleTotals{Line: l.number, Total: total})
		}
	case "regions":
		s.list = &t.Snapshot.Regions
	}
	s.part, s.unlisted = g.Part, g.Listed.count(l)
	*s.list = model.Listing{Line: l.number, Filtered: g.Broken || s.unlisted < total, Elided: s.unlisted > 0, Closed: s.unlisted == 0}
	return true
}

// inSnapshotPart reports whether the class is being listed.
func (a *assembler) inSnapshotPart(part string) bool {
	return a.in(snapshotBlock) && a.snapshot.part == part
}

// takeSnapshotRow counts a row into its list, which is whole only once it has
// exactly as many as its heading promised.
func (a *assembler) takeSnapshotRow(part string) bool {
	if !a.inSnapshotPart(part) {
		return false
	}
	s := &a.snapshot
	s.unlisted--
	s.list.Elided, s.list.Closed = s.unlisted != 0, s.unlisted == 0
	return true
}

// snapshotEnd is the last line.
//
//	snapshot freed
type snapshotEnd struct {
	Kept bool `parser:"'snapshot' @'not'? 'freed'"`
}

func (g *snapshotEnd) apply(a *assembler, _ *line) bool {
	if !a.in(snapshotBlock) {
		return false
	}
	a.target.Snapshot.Freed = model.Some(!g.Kept)
	a.leave()
	return true
}

// unquoteName reads a name in quotes with percent escapes. The target chose the
// name, so what the escapes hid is made harmless here.
func unquoteName(quoted string) string {
	name := strings.Trim(quoted, `"`)
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return words.Printable(strings.ToValidUTF8(name, "?"))
}
