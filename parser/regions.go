package parser

import (
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

var (
	regionBlock = &block{name: "!address", loose: true}
	tebBlock    = &block{name: "!teb", loose: true}
)

func regionGrammars() []*grammar {
	return []*grammar{form[regionField](), form[oldRegionHeader](), form[tebHeader](), form[tebField](), form[errorMeaning]()}
}

// regionField is a line of !address ADDR. Old debuggers print no colon.
//
//	Usage:                  Image
//	Protect:                00000002          PAGE_READONLY
//	More info:              lmv m ole32
//	Usage    RegionUsageStack
type regionField struct {
	Label string `parser:"( @('Usage' | 'Protect' | 'Type' | 'FullPath') ':'? | @('Base' | 'End') 'Address' ':' | @'Module' ('Name' | 'name') ':' | @'More' 'info' ':' )"`
	Value tail   `parser:"@@"`
}

var regionUses = map[string]model.RegionUse{
	"Image": model.ImageRegion, "Module": model.ImageRegion, "Stack": model.StackRegion, "Stack32": model.StackRegion, "Stack64": model.StackRegion,
	"Heap": model.HeapRegion, "Heap32": model.HeapRegion, "Heap64": model.HeapRegion, "PageHeap": model.HeapRegion,
}

func (g *regionField) apply(a *assembler, l *line) bool {
	value := strings.Fields(g.Value.text(l))
	if len(value) == 0 {
		return false
	}
	use := regionUses[strings.TrimPrefix(value[0], "RegionUsage")]
	r := a.inspect.region
	if g.Label == "Usage" && (!a.in(regionBlock) || r.Use != "") {
		// Many programs print "Usage:" too.
		if !a.ran("!address") && (use == "" || len(value) > 1) {
			return false
		}
		r = a.startRegion(l)
	} else if g.Label == "Base" && !a.in(regionBlock) && a.ran("!address") {
		r = a.startRegion(l)
	}
	if !a.in(regionBlock) {
		return false
	}
	has := func(text string) bool { return strings.Contains(g.Value.text(l), text) }
	switch g.Label {
	case "Usage":
		if use != "" || r.Use == "" {
			r.Use, r.Line = use, l.number
		}
		if r.Use == "" {
			r.Use = model.OtherRegion
		}
	case "Base":
		r.Start = g.Value.address(l)
	case "End":
		r.End = g.Value.address(l)
	case "Type":
		if r.Private, r.TypeLine = has("MEM_PRIVATE"), l.number; has("MEM_IMAGE") && r.Use != "" {
			r.Use = model.ImageRegion
		}
	case "Protect":
		r.Writable, r.Executable, r.ProtectLine = has("WRITE"), has("EXECUTE"), l.number
	case "Module", "FullPath":
		file := g.Value.text(l)
		r.Module = file[strings.LastIndexByte(file, '\\')+1:]
	case "More":
		if len(value) == 3 && value[0] == "lmv" {
			r.Module = value[2]
		} else if _, thread := parseCommand(value[0]); thread != (model.ThreadRef{}) {
			r.Thread = thread
		}
	}
	return true
}

func (a *assembler) startRegion(l *line) *model.Region {
	a.enter(regionBlock)
	a.inspect.region = &model.Region{Line: l.number}
	if all := &a.target.Inspected; len(all.Regions) < maxInspected {
		all.Regions = append(all.Regions, a.inspect.region)
	}
	return a.inspect.region
}

// oldRegionHeader gives an allocation's base, then a region's base and size.
//
//	28aa0000 : 28b79000 - 00003000
type oldRegionHeader struct {
	Start column `parser:"Num ':' @@"`
	Size  column `parser:"'-' @@"`
}

func (g *oldRegionHeader) apply(a *assembler, l *line) bool {
	r := a.startRegion(l)
	r.Start, r.End = g.Start.address(l), g.Start.address(l)+g.Size.address(l)
	return true
}

// tebHeader starts !teb.
//
//	TEB at 7efdd000
//	Wow64 TEB32 at 00000000fffdd000
type tebHeader struct {
	At num `parser:"'Wow64'? ('TEB' | 'TEB32') 'at' @@"`
}

func (*tebHeader) apply(a *assembler, _ *line) bool {
	a.enter(tebBlock)
	a.inspect.stackBase, a.inspect.stackLimit = 0, 0
	return true
}

// tebField is a line of !teb that says whose it is, or where its stack lies.
//
//	StackLimit:           0034c000
//	ClientId:             000009e0 . 00001174
type tebField struct {
	Label string `parser:"@('StackBase' | 'StackLimit' | 'ClientId') ':'"`
	Value num    `parser:"@@"`
	TID   num    `parser:"('.' @@)?"`
}

func (g *tebField) apply(a *assembler, l *line) bool {
	if !a.in(tebBlock) {
		return false
	}
	switch s := &a.inspect; {
	case g.Label == "StackBase":
		s.stackBase = g.Value.address(l)
	case g.Label == "StackLimit":
		s.stackLimit = g.Value.address(l)
	case a.target.Mode != model.KernelMode && g.TID.id(l) != 0:
		ref := model.ThreadRef{TID: g.TID.id(l)}
		if c, typed := a.command("!teb"); typed && len(c.Args) == 0 && !c.AllThreads {
			ref.Number = a.session.thread.Number
		}
		// Under WOW64 the 32-bit TEB comes first, and its stack is the one that matters.
		if t := a.stop.AddThread(ref, l.number); t.StackBase == 0 {
			t.PID, t.StackBase, t.StackLimit = g.Value.id(l), s.stackBase, s.stackLimit
		}
	}
	return true
}

// errorMeaning is a line of !error or !gle. A thread's last error is no sign of a
// fault, so it is only recognised, lest its code be taken for an exception's.
//
//	Error code: (NTSTATUS) 0xc0000034 (3221225524) - Object Name not found.
//	LastErrorValue: (Win32) 0x2 (2) - The system cannot find the file specified.
type errorMeaning struct {
	Code num  `parser:"('Error' 'code' | 'LastErrorValue' | 'LastStatusValue') ':' '(' Word ')' @@"`
	Rest tail `parser:"@@?"`
}

func (*errorMeaning) apply(a *assembler, _ *line) bool {
	a.leave()
	return true
}
