package parser

import (
	"bytes"
	"slices"

	"github.com/dumpscan/dumpscan/model"
)

// irpState follows !irp and !devstack.
type irpState struct {
	current *model.IRP
	// toCurrent counts the stack locations that are still to come, up to the current one.
	toCurrent int
	// inCurrent is set inside the current location.
	inCurrent bool
	devices   *model.DeviceStack
}

var (
	irpBlock      = &block{name: "!irp", loose: true}
	irpListBlock  = &block{name: "!irpfind", loose: true}
	devStackBlock = &block{name: "!devstack", loose: true}
)

func irpGrammars() []*grammar {
	return []*grammar{form[irpHeader](), form[irpField](), form[irpLocation](), form[irpDriver](), form[irpListRow](),
		form[devStackLine](), form[devStackRow]()}
}

// request returns the IRP at that address, adding it if it is new or the address unknown.
func (a *assembler) request(address model.Address, l *line) *model.IRP {
	a.sawMode(model.KernelMode)
	irp := a.waiting().irps[address]
	if irp == nil || address == 0 {
		irp = &model.IRP{Line: l.number, Address: address}
		a.waits.irps[address], a.stop.Waits.IRPs = irp, append(a.stop.Waits.IRPs, irp)
	}
	return irp
}

// irpHeader starts !irp. The address in it is that of the current stack location.
//
//	Irp is active with 6 stacks 5 is current (= 0xffff800fa4a6c940)
type irpHeader struct {
	Stacks   num  `parser:"'Irp' 'is' 'active' 'with' @@ 'stacks'"`
	Current  num  `parser:"@@ 'is' 'current'"`
	Location num  `parser:"('(' '=' @@ ')')?"`
	Rest     tail `parser:"@@?"`
}

func (g *irpHeader) apply(a *assembler, l *line) bool {
	a.enter(irpBlock)
	current := g.Current.count(l)
	typed, address := g.addresses(a, l)
	irp := a.request(address, l)
	irp.Line, irp.Complete = l.number, current > g.Stacks.count(l)
	a.waits.irp = irpState{current: irp, toCurrent: current}
	a.records.start(func() Record {
		return Record{Kind: IRPRecord, Line: irp.Line, Address: typed, Thread: irp.Thread, Driver: irp.Current.Driver}
	})
	return true
}

// addresses returns the command's argument, and the IRP's address. Where the command
// is lost, that follows from the location's, as the locations come right after the IRP.
func (g *irpHeader) addresses(a *assembler, l *line) (typed, address model.Address) {
	if location := g.Location.address(l); location != 0 {
		irpSize, locationSize := model.Address(0xd0), model.Address(0x48)
		if location>>32 == 0 {
			irpSize, locationSize = 0x70, 0x24
		}
		address = location - irpSize - model.Address(g.Current.count(l)-1)*locationSize
	}
	var arguments []model.Address
	for _, c := range a.session.commands {
		if argument, ok := a.addressIn(c); ok && c.Name == "!irp" && argument > 0xffff {
			arguments = append(arguments, argument)
		}
	}
	switch {
	case slices.Contains(arguments, address):
		return address, address
	case len(arguments) == 1 && (address == 0 || a.waiting().irps[arguments[0]] == nil):
		return arguments[0], arguments[0]
	}
	return 0, address
}

// irpField is the issuing thread, or the event that -v adds.
//
//	No Mdl: No System Buffer: Thread fffffa8002119700:  Irp stack trace.
//	UserEvent = fffffa8002093190
type irpField struct {
	Thread num  `parser:"( (('No' | 'Mdl') ('Mdl' | 'No' | 'System' | 'Buffer' | 'buffer' | 'Associated' | 'Irp' | 'count' | Num | Punct)* 'Thread' | 'Tail.Overlay.Thread' '=') @@"`
	Event  num  `parser:"| 'UserEvent' '=' @@"`
	Args   bool `parser:"| @'Args' ':' )"`
	Rest   tail `parser:"@@?"`
}

func (g *irpField) apply(a *assembler, l *line) bool {
	s := &a.waiting().irp
	if !a.in(irpBlock) {
		return false
	}
	if fill(&s.current.Thread, g.Thread.address(l)); g.Event.ok() {
		s.current.Event, s.current.EventLine = g.Event.address(l), l.number
	}
	s.inCurrent = s.inCurrent && !g.Args
	return true
}

// irpLocation is a stack location. New debuggers name the codes, and break the line after them.
//
//	>[  3,34]  40 e1 828517a8 00000000 842511e0-00000000 Success Error Cancel pending
//	>[IRP_MJ_POWER(16), IRP_MN_SET_POWER(2)]
//	0 e1 ffff800f9bfc9030 00000000 fffff8034b12cf80-ffff800fb0e5bcd0 Success Error Cancel pending
type irpLocation struct {
	Marked bool    `parser:"( (@'>'? '['"`
	Major  irpCode `parser:"@@ ','"`
	Minor  irpCode `parser:"@@ ']')?"`
	Flags  short   `parser:"(@@ Num"`
	Device column  `parser:"@@"`
	File   column  `parser:"@@"`
	Rest   tail    `parser:"@@)? )!"`
}

type irpCode struct {
	Code short `parser:"Word ('/' Num)? '-'? '(' @@ ')' | @@"`
}

func (g *irpLocation) apply(a *assembler, l *line) bool {
	s := &a.waiting().irp
	if !a.in(irpBlock) {
		return false
	}
	location := &s.current.Current
	if g.Major.Code.ok() {
		// The count stands in for a mark that was lost, unless rows were too.
		s.toCurrent--
		if s.inCurrent = g.Marked || a.marked || s.toCurrent == 0 && !a.elided && location.Line < s.current.Line; s.inCurrent {
			*location = model.IRPLocation{Line: l.number, Major: model.Some(uint8(g.Major.Code.hex(l))), Minor: model.Some(uint8(g.Minor.Code.hex(l)))}
		}
	}
	if s.inCurrent && g.Device.ok() {
		location.Device, location.File = g.Device.address(l), g.File.address(l)
	}
	return true
}

// irpDriver names a location's driver, and the completion routine of the one above it.
//
//	\Driver\disk     partmgr!PmReadWriteCompletion
type irpDriver struct {
	Driver path `parser:"@@"`
	Rest   tail `parser:"@@?"`
}

func (g *irpDriver) apply(a *assembler, l *line) bool {
	if s := &a.waiting().irp; a.in(irpBlock) && s.inCurrent && s.current.Current.Driver == "" {
		s.current.Current.Driver, s.current.Current.DriverLine = a.intern(g.Driver.bytes(l)), l.number
	}
	return a.in(irpBlock)
}

// irpListRow is a row of !irpfind.
//
//	fffffa80022d4410 [fffffa8002119700] irpStack: ( e,2d)  fffffa80022ee720 [ \Driver\AFD]
//	8097c008 Thread 8094d900 current stack belongs to  \Driver\symc810
type irpListRow struct {
	Address  column `parser:"@@ ('[' | 'Thread')"`
	Thread   column `parser:"@@ ']'?"`
	Complete bool   `parser:"( @('Irp' 'is' 'complete')"`
	Major    short  `parser:"| 'irpStack' ':' '(' @@"`
	Minor    short  `parser:"',' @@ ')'"`
	Device   num    `parser:"@@ '['? | 'current' 'stack' 'belongs' 'to' )"`
	Driver   path   `parser:"@@?"`
	Rest     tail   `parser:"@@?"`
}

func (g *irpListRow) apply(a *assembler, l *line) bool {
	a.enter(irpListBlock)
	irp := a.request(g.Address.address(l), l)
	if irp.Line != l.number {
		return true // !irp has said more
	}
	irp.Thread, irp.Complete = g.Thread.address(l), g.Complete
	irp.Current = model.IRPLocation{Line: l.number, Device: g.Device.address(l), Driver: a.intern(bytes.TrimSuffix(g.Driver.bytes(l), []byte("]"))), DriverLine: l.number}
	if g.Major.ok() {
		irp.Current.Major, irp.Current.Minor = model.Some(uint8(g.Major.hex(l))), model.Some(uint8(g.Minor.hex(l)))
	}
	return true
}

// devStackLine heads !devstack, or names its device node.
//
//	!DevObj           !DrvObj            !DevExt           ObjectName
//	DeviceInst is "PCI\VEN_10EC&DEV_8168\4&2c2e1f0&0&00E2"
type devStackLine struct {
	Heading bool `parser:"( @('!' 'DevObj' '!' 'DrvObj')"`
	Service bool `parser:"| ('DeviceInst' | @'ServiceName') 'is' )"`
	Value   tail `parser:"@@"`
}

func (g *devStackLine) apply(a *assembler, l *line) bool {
	switch s, value := &a.waiting().irp, string(bytes.Trim(g.Value.bytes(l), `"`)); {
	case g.Heading:
		a.enter(devStackBlock)
		a.sawMode(model.KernelMode)
		s.devices = &model.DeviceStack{}
		a.stop.Waits.DeviceStacks = append(a.stop.Waits.DeviceStacks, s.devices)
	case !a.in(devStackBlock):
		return false
	case g.Service:
		s.devices.Service = value
	default:
		s.devices.Instance = value
	}
	return true
}

// devStackRow is one device. A mark picks out the one that was asked about.
//
//	> ffffe60020c79030  \Driver\ACPI   ffffe60020c79180  0000002f
type devStackRow struct {
	Device column `parser:"'>'? @@"`
	Driver path   `parser:"@@"`
	Rest   tail   `parser:"@@?"`
}

func (g *devStackRow) apply(a *assembler, l *line) bool {
	if stack := a.waiting().irp.devices; a.in(devStackBlock) {
		stack.Devices = append(stack.Devices, model.Device{Line: l.number, Address: g.Device.address(l), Driver: g.Driver.text(l)})
	}
	return a.in(devStackBlock)
}
