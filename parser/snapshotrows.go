package parser

import (
	"math"
	"sort"

	"github.com/dumpscan/dumpscan/model"
)

// threadStart waits for the modules, which a snapshot lists after its threads.
type threadStart struct {
	thread  *model.Thread
	address model.Address
}

// snapshotThread is one thread. Windows may give nothing but its id.
//
//	thread 0x1a30 start 0x7ff6a0001200 teb 0x5c3e1a000 priority 8 suspended 0 age 1:26:53.000 user 0:00:01.250 kernel 0:00:00.500 pc 0x7ffb1bd4d5e4 sp 0x5c3f7f8a8
type snapshotThread struct {
	TID       prefixed      `parser:"'thread' @@"`
	Exited    bool          `parser:"(@'exited' Num)?"`
	Start     prefixed      `parser:"('start' @@ 'teb' Num"`
	Negative  bool          `parser:"'priority' @'-'?"`
	Priority  num           `parser:"@@"`
	Suspended num           `parser:"'suspended' @@"`
	Times     snapshotTimes `parser:"@@)? ('pc' Num 'sp' Num)?"`
}

func (g *snapshotThread) apply(a *assembler, l *line) bool {
	if !a.takeSnapshotRow("threads") {
		return false
	}
	s := a.target.Snapshot
	t := a.stop.AddThread(model.ThreadRef{TID: g.TID.id(l)}, l.number)
	t.PID, t.Image = s.PID, s.Program()
	a.records.thread(t, l.number)
	if g.Exited {
		t.State = model.Terminated
	}
	if g.Exited || !g.Start.ok() {
		return true
	}
	t.SuspendCount = model.Some(int16(min(g.Suspended.count(l), math.MaxInt16)))
	if t.Priority = model.Some(int16(g.Priority.count(l))); g.Negative {
		t.Priority.Value = -t.Priority.Value
	}
	if start := g.Start.address(l); start != 0 {
		a.snapshot.starts = append(a.snapshot.starts, threadStart{t, start})
	}
	cpu := &a.target.CPU
	if sample := cpu.LatestSample(); sample == nil || sample.Line != s.Threads.Line {
		cpu.Samples = append(cpu.Samples, &model.CPUSample{Listing: s.Threads, Stop: a.stop})
	}
	sample := cpu.LatestSample()
	sample.Threads = append(sample.Threads, model.ThreadTime{
		Line: l.number, Thread: t.ThreadRef, User: model.Some(g.Times.User.duration(l)), Kernel: model.Some(g.Times.Kernel.duration(l)),
		Elapsed: model.Some(g.Times.Age.duration(l)), ElapsedLine: l.number,
	})
	return true
}

// snapshotHandleType counts the handles to one type of object, listed or not.
//
//	handles 214 of type (ALPC Port)
type snapshotHandleType struct {
	Count num     `parser:"'handles' @@ 'of' 'type' '('"`
	Type  []piece `parser:"((?! ')') @@)+ ')'"`
}

// snapshotHandles returns the totals of the handles being listed, or nil when their walk failed.
func (a *assembler) snapshotHandles() *model.HandleTotals {
	if totals := a.target.Memory.LatestHandles(); totals != nil && totals.Line == a.target.Snapshot.Handles.Line {
		return totals
	}
	return nil
}

func (g *snapshotHandleType) apply(a *assembler, l *line) bool {
	if !a.inSnapshotPart("handles") {
		return false
	}
	if totals := a.snapshotHandles(); totals != nil {
		totals.Types = append(totals.Types, model.HandleCount{Line: l.number, Type: join(l, g.Type), Count: g.Count.count(l)})
	}
	return true
}

// snapshotHandle is one handle, with as much as was captured of it.
//
//	handle 0x000000a4 (Process) access 0x00001000 handles 1 process 0x2b10 exited 0x0
//	handle 0x000000a8 (Mutant) access 0x001f0001 handles 2 mutex abandoned owner 0x0 of 0x0 name "\BaseNamedObjects\Ledger"
type snapshotHandle struct {
	Value     prefixed `parser:"'handle' @@ ('(' (~')')+ ')')?"`
	Detailed  bool     `parser:"(@'access' Num 'handles' Num)?"`
	Process   prefixed `parser:"( 'process' @@"`
	Exited    bool     `parser:"('running' | @'exited' Num) | 'thread' Num 'of' Num ('running' | 'exited' Num)"`
	Abandoned bool     `parser:"| 'mutex' @'abandoned'? 'owner' Num 'of' Num | 'event' 'manual'? 'signaled'? | 'section' 'size' Num | 'semaphore' 'count' Num 'limit' Num )?"`
	Name      tail     `parser:"('name' @@)?"`
}

func (g *snapshotHandle) apply(a *assembler, l *line) bool {
	if !a.takeSnapshotRow("handles") {
		return false
	}
	if g.Detailed {
		a.target.Snapshot.HandleDetails = true
	}
	if totals := a.snapshotHandles(); totals != nil && g.Exited {
		totals.Exited = append(totals.Exited, model.ExitedProcess{Line: l.number, PID: g.Process.id(l)})
	}
	// A mutex that is held is left out. Threads and handles are captured at different
	// moments, so an owner that is missing from the threads would prove nothing.
	if g.Abandoned {
		if name := unquoteName(g.Name.text(l)); name == "" || !a.snapshot.abandoned[name] {
			a.snapshot.abandoned[name] = true
			a.stop.Waits.Locks = append(a.stop.Waits.Locks, &model.Lock{Line: l.number, Kind: model.Mutex, Handle: g.Value.address(l), Name: name, Abandoned: true})
		}
	}
	return true
}

// snapshotAddresses sums the address map, in bytes.
//
//	addresses free 1073741824 largest 536870912 reserved 805306368 committed 268369920
//	addresses image 41943040 mapped 10485760 private 1021247488
type snapshotAddresses struct {
	Free      num `parser:"'addresses' ('free' @@"`
	Largest   num `parser:"'largest' @@"`
	Reserved  num `parser:"'reserved' @@"`
	Committed num `parser:"'committed' @@"`
	Image     num `parser:"| 'image' @@"`
	Mapped    num `parser:"'mapped' @@"`
	Private   num `parser:"'private' @@)"`
}

func (g *snapshotAddresses) apply(a *assembler, l *line) bool {
	if !a.inSnapshotPart("regions") {
		return false
	}
	memory := &a.target.Memory
	figure := func(n num) model.Figure { return model.Figure{Line: l.number, Value: n.decimal(l)} }
	use := func(name string, n num) model.AddressUse {
		return model.AddressUse{Line: l.number, Name: name, Size: n.decimal(l)}
	}
	if g.Free.ok() {
		memory.AddressSpaces = append(memory.AddressSpaces, &model.AddressSpace{
			Line: l.number, Narrow: a.target.Arch == model.X86,
			Free: figure(g.Free), LargestFree: figure(g.Largest), Reserved: figure(g.Reserved), Committed: figure(g.Committed),
		})
	} else if space := memory.LatestAddressSpace(); space != nil && space.Line > a.target.Snapshot.Line {
		space.Uses = []model.AddressUse{use("Image", g.Image), use("MappedFile", g.Mapped), use("Private", g.Private)}
	}
	return true
}

// snapshotRegion is one region of the address map.
//
//	region 0x7ffb1bcb0000 size 0x1000 committed image protect 0x2 base 0x7ffb1bcb0000 extent 0x1f8000 timestamp 0x9b64aa6f checksum 0x001f3c2e file "C:\Windows\System32\ntdll.dll"
//	region 0x7ffb1bea8000 size 0x58000 free
type snapshotRegion struct {
	Start     prefixed `parser:"'region' @@"`
	Size      prefixed `parser:"'size' @@ ('free' | 'committed' | 'reserved')?"`
	Image     bool     `parser:"(@'image' | 'mapped' | 'private')?"`
	Protect   prefixed `parser:"('protect' @@"`
	Base      prefixed `parser:"'base' @@)?"`
	Extent    prefixed `parser:"('extent' @@"`
	Timestamp prefixed `parser:"'timestamp' @@"`
	Checksum  prefixed `parser:"'checksum' @@)?"`
	File      tail     `parser:"('file' @@)?"`
}

// mappedImage gathers the regions of one image.
type mappedImage struct {
	model.Module
	executable bool
}

// pageExecute holds the four PAGE_EXECUTE protections.
const pageExecute = 0xf0

func (g *snapshotRegion) apply(a *assembler, l *line) bool {
	if !a.takeSnapshotRow("regions") {
		return false
	}
	image, base := &a.snapshot.image, g.Base.address(l)
	if !g.Image || base != image.Start {
		a.endMappedImage()
	}
	if !g.Image {
		return true
	}
	image.Start, image.End = base, max(image.End, g.Start.address(l)+g.Size.address(l), base+g.Extent.address(l))
	image.executable = image.executable || g.Protect.hex(l)&pageExecute != 0
	if g.File.ok() && image.Path == "" {
		image.Path, image.Line = unquoteName(g.File.text(l)), l.number
	}
	if g.Extent.ok() && !image.Timestamp.Known {
		image.Timestamp, image.Checksum, image.ChecksumLine = model.Some(uint32(g.Timestamp.hex(l))), model.Some(uint32(g.Checksum.hex(l))), l.number
	}
	return true
}

// endMappedImage adds the image as a module if it can run. One that cannot is
// mapped only for its icons or strings, perhaps from anywhere and for a second time.
func (a *assembler) endMappedImage() {
	image := a.snapshot.image
	a.snapshot.image = mappedImage{}
	if !image.executable {
		return
	}
	if image.Path == "" {
		a.snapshot.nameless = true
		return
	}
	m := a.addModuleFile("", image.Path, image.Start, image.End, image.Line)
	m.Timestamp, m.Checksum, m.ChecksumLine = image.Timestamp, image.Checksum, image.ChecksumLine
	a.snapshot.modules = append(a.snapshot.modules, m)
}

// endSnapshot settles what needs the whole of the snapshot.
func (a *assembler) endSnapshot() {
	a.endMappedImage()
	s, snapshot := &a.snapshot, a.target.Snapshot
	a.stop.ThreadList = snapshot.Threads
	if sample := a.target.CPU.LatestSample(); sample != nil && sample.Line == snapshot.Threads.Line {
		sample.Listing = snapshot.Threads
	}
	if len(s.modules) > 0 {
		list := &model.ModuleList{Listing: snapshot.Regions, Source: model.FromLM, Modules: s.modules}
		list.Filtered = list.Filtered || s.nameless
		a.target.ModuleLists = append(a.target.ModuleLists, list)
	}
	for _, start := range s.starts {
		site := model.Site{Offset: model.Some(uint64(start.address))}
		// The address map is in ascending order.
		i := sort.Search(len(s.modules), func(i int) bool { return s.modules[i].End > start.address })
		if i < len(s.modules) && s.modules[i].Contains(start.address) {
			site = model.Site{Module: s.modules[i].Name, Offset: model.Some(uint64(start.address - s.modules[i].Start))}
		}
		start.thread.Start = a.sites.intern(site)
	}
}
