package snapshot

import (
	"encoding/binary"
	"time"
	"unicode/utf16"
	"unsafe"

	"github.com/dumpscan/dumpscan/model"
)

// The structures of processsnapshot.h, for 64-bit Windows. An address in the target
// is a uint64. A Go pointer points into memory that the walk marker owns.

// filetime is two halves because it is aligned to four bytes.
type filetime struct{ low, high uint32 }

func (f filetime) ticks() int64 { return int64(f.high)<<32 | int64(f.low) }

func (f filetime) duration() time.Duration { return time.Duration(f.ticks()) * 100 }

// ticksTo1970 is the distance between the epochs of Windows and Unix.
const ticksTo1970 = 116444736000000000

func (f filetime) time() time.Time {
	ticks := f.ticks() - ticksTo1970
	return time.Unix(ticks/1e7, ticks%1e7*100).UTC()
}

// stillActive is the exit status of a process or thread that has not ended.
const stillActive = 259

// PSS_PROCESS_FLAGS.
const (
	processProtected = 0x1
	processWOW64     = 0x2
	processFrozen    = 0x10
)

// processInformation is PSS_PROCESS_INFORMATION.
type processInformation struct {
	exitStatus           uint32
	_                    [2]uint64 // PebBaseAddress, AffinityMask
	_                    int32     // BasePriority
	pid, parent, flags   uint32
	created, _           filetime // and ExitTime
	kernelTime, userTime filetime
	_                    uint32    // PriorityClass
	_                    [2]uint64 // PeakVirtualSize, VirtualSize
	_                    uint32    // PageFaultCount
	_, workingSet        uint64
	_                    [6]uint64 // pool quotas and page file use
	private              uint64
	_                    uint32 // ExecuteFlags
	image                [260]uint16
}

const threadTerminated = 0x1

// threadEntry is PSS_THREAD_ENTRY.
type threadEntry struct {
	exitStatus           uint32
	teb                  uint64
	_, tid               uint32
	_                    uint64 // AffinityMask
	priority, _          int32
	_                    uint64 // LastSyscallFirstArgument
	_                    uint16 // LastSyscallNumber
	created, _           filetime
	kernelTime, userTime filetime
	start                uint64
	captured             filetime
	flags                uint32
	suspendCount         uint16
	contextSize          uint16
	context              *byte
}

// PSS_HANDLE_FLAGS.
const (
	haveType = 1 << iota
	haveName
	haveBasics
	haveDetails
)

// objectKind is PSS_OBJECT_TYPE.
type objectKind uint32

const (
	processObject objectKind = iota + 1
	threadObject
	mutantObject
	eventObject
	sectionObject
	semaphoreObject
)

// handleEntry is PSS_HANDLE_ENTRY.
type handleEntry struct {
	value       uint64
	flags       uint32
	kind        objectKind
	_           filetime // CaptureTime
	_, access   uint32
	handleCount uint32
	_           [3]uint32 // PointerCount and pool charges
	_           filetime  // CreationTime
	typeName    countedString
	name        countedString
	details     handleDetails
}

// handleDetails is the union TypeSpecificInformation, which detailsAs opens.
type handleDetails [6]uint64

type (
	processDetails struct {
		exitStatus uint32
		_          [2]uint64 // PebBaseAddress, AffinityMask
		_          int32     // BasePriority
		pid        uint32
	}
	threadDetails struct {
		exitStatus uint32
		_          uint64 // TebBaseAddress
		pid, tid   uint32
	}
	mutantDetails struct {
		_                             int32 // CurrentCount
		abandoned, ownerPID, ownerTID uint32
	}
	eventDetails   struct{ manual, signaled uint32 }
	sectionDetails struct {
		_    uint64 // BaseAddress
		_    uint32 // AllocationAttributes
		size uint64
	}
	semaphoreDetails struct{ count, limit uint32 }
)

func detailsAs[T processDetails | threadDetails | mutantDetails | eventDetails | sectionDetails | semaphoreDetails](d *handleDetails) *T {
	return (*T)(unsafe.Pointer(d))
}

// The states and types of a region.
const (
	memCommit  = 0x1000
	memReserve = 0x2000
	memFree    = 0x10000
	memPrivate = 0x20000
	memMapped  = 0x40000
	memImage   = 0x1000000
)

// regionEntry is PSS_VA_SPACE_ENTRY.
type regionEntry struct {
	base, allocation     uint64
	_                    uint32 // AllocationProtect
	size                 uint64
	state, protect, kind uint32
	timestamp, imageSize uint32
	_                    uint64 // ImageBase, as the linker preferred it
	checksum             uint32
	fileBytes            uint16
	file                 *uint16
}

// countedString is UTF-16 with a length in bytes and no terminator.
type countedString struct {
	bytes uint16
	text  *uint16
}

func (s countedString) copy() string {
	if s.text == nil {
		return ""
	}
	return decodeUTF16(unsafe.Slice(s.text, s.bytes/2))
}

// decodeUTF16 reads up to the first NUL, if there is one.
func decodeUTF16(units []uint16) string {
	for i, unit := range units {
		if unit == 0 {
			units = units[:i]
			break
		}
	}
	return string(utf16.Decode(units))
}

// contextLayout is what the collector knows of one architecture's CONTEXT.
type contextLayout struct {
	// control and all are CONTEXT_CONTROL and CONTEXT_ALL.
	control, all uint32
	// The offsets of ContextFlags, the stack pointer and the program counter.
	flagsAt, spAt, pcAt int
}

var contextLayouts = map[model.Arch]contextLayout{
	model.X64:   {control: 0x100001, all: 0x10001f, flagsAt: 0x30, spAt: 0x98, pcAt: 0xf8},
	model.ARM64: {control: 0x400001, all: 0x40001f, flagsAt: 0, spAt: 0x100, pcAt: 0x108},
}

// position is where a thread stands. The other registers can hold the process's
// data, so they are never read.
type position struct{ pc, sp uint64 }

func (l contextLayout) position(e *threadEntry) model.Optional[position] {
	if e.context == nil || int(e.contextSize) < l.pcAt+8 {
		return model.Optional[position]{}
	}
	record, order := unsafe.Slice(e.context, e.contextSize), binary.LittleEndian
	return model.Optional[position]{
		Value: position{pc: order.Uint64(record[l.pcAt:]), sp: order.Uint64(record[l.spAt:])},
		Known: order.Uint32(record[l.flagsAt:])&l.control == l.control,
	}
}
