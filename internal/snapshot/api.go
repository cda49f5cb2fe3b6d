package snapshot

import (
	"errors"
	"fmt"
	"time"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// ErrUnsupported is returned by [Open] on a system without the API.
var ErrUnsupported = errors.New("snapshot needs 64-bit Windows 8.1 or later")

// The kinds of handle, kept apart so that one cannot be passed for another.
type (
	kernelHandle   uintptr
	snapshotHandle uintptr
	markerHandle   uintptr
)

// API is the calls that the collector makes to Windows. Those that can fail
// return a Win32 status, and most stand for the function of the same name.
type API interface {
	describeSystem() system
	now() time.Time

	openProcess(pid, access uint32) (kernelHandle, Status)
	enableDebugPrivilege() Status
	currentProcess() kernelHandle
	duplicateHandle(kernelHandle) (kernelHandle, Status)
	// terminateProcess succeeds for a process that has already ended.
	terminateProcess(kernelHandle) Status
	closeHandle(kernelHandle) Status

	captureSnapshot(process kernelHandle, flags Parts, contextFlags uint32) (snapshotHandle, Status)
	freeSnapshot(owner kernelHandle, s snapshotHandle) Status
	queryProcess(snapshotHandle, *processInformation) Status
	// queryClone returns a handle that belongs to the snapshot.
	queryClone(snapshotHandle) (kernelHandle, Status)

	createMarker() (markerHandle, Status)
	freeMarker(markerHandle) Status
	nextThread(snapshotHandle, markerHandle, *threadEntry) Status
	nextHandle(snapshotHandle, markerHandle, *handleEntry) Status
	nextRegion(snapshotHandle, markerHandle, *regionEntry) Status

	// createDumpFile makes a new file that only this user can read, and that
	// vanishes when it is closed unless keepFile has been called.
	createDumpFile(path string) (kernelHandle, Status)
	writeDump(s snapshotHandle, pid uint32, file kernelHandle) Status
	keepFile(kernelHandle) Status
}

// system describes the machine that the collector runs on.
type system struct {
	major, minor, build uint32
	arch                model.Arch
	processors          int
	// drives maps a device such as \Device\HarddiskVolume3 to a drive such as C:.
	drives map[string]string
}

// Status is a Win32 error code.
type Status uint32

// The statuses that the collector acts on.
const (
	success          Status = 0
	accessDenied     Status = 5
	invalidParameter Status = 87
	noMoreItems      Status = 259
	notFound         Status = 1168
)

// CallError is a failed call to Windows.
type CallError struct {
	Function string
	Status   Status
}

func (e *CallError) Error() string { return e.Function + " failed with " + e.Status.String() }

// in returns the status as an error of the function, or nil for success.
func (s Status) in(function string) error {
	if s == success {
		return nil
	}
	return &CallError{function, s}
}

func (s Status) String() string {
	number, name := fmt.Sprintf("Win32 status %d", uint32(s)), knowledge.Win32Error.Name(model.Code(s))
	if s > 0xffff {
		number, name = fmt.Sprintf("status %#x", uint32(s)), knowledge.StatusName(model.Code(s))
	}
	if name != "" {
		return name + " (" + number + ")"
	}
	return number
}
