//go:build amd64 || arm64

package snapshot

import (
	"errors"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/dumpscan/dumpscan/model"
)

// The libraries are loaded from System32 alone. They are variables only so that
// the linker can name a stand-in for the tests; nothing changes them at run time.
var (
	snapshotLibrary = "kernel32.dll"
	dumpLibrary     = "dbghelp.dll"
)

// PSS_QUERY_INFORMATION_CLASS and PSS_WALK_INFORMATION_CLASS.
const (
	queryProcessClass = 0
	queryCloneClass   = 1

	walkRegionsClass = 1
	walkHandlesClass = 2
	walkThreadsClass = 3
)

// windowsAPI calls the real functions. Each Pss function returns its status, and
// leaves nothing of use in GetLastError.
type windowsAPI struct {
	capture, free, query, walk, markerCreate, markerFree *windows.LazyProc
}

// Open returns the system's API, or an error that wraps [ErrUnsupported].
func Open() (API, error) {
	library := windows.NewLazySystemDLL(snapshotLibrary)
	var missing error
	find := func(name string) *windows.LazyProc {
		proc := library.NewProc(name)
		if missing == nil && proc.Find() != nil {
			missing = fmt.Errorf("%w: this system's %s has no %s", ErrUnsupported, snapshotLibrary, name)
		}
		return proc
	}
	api := &windowsAPI{
		capture: find("PssCaptureSnapshot"), free: find("PssFreeSnapshot"), query: find("PssQuerySnapshot"),
		walk: find("PssWalkSnapshot"), markerCreate: find("PssWalkMarkerCreate"), markerFree: find("PssWalkMarkerFree"),
	}
	if missing != nil {
		return nil, missing
	}
	return api, nil
}

func statusOf(err error) Status {
	if err == nil {
		return success
	}
	if errno, ok := errors.AsType[windows.Errno](err); ok && errno != 0 {
		return Status(errno)
	}
	return Status(windows.ERROR_GEN_FAILURE)
}

// returned takes the results of a call whose function returns its status.
func returned(result, _ uintptr, _ error) Status { return Status(result) }

func (*windowsAPI) describeSystem() system {
	version := windows.RtlGetVersion() // GetVersionEx tells a program only what its manifest allows
	s := system{major: version.MajorVersion, minor: version.MinorVersion, build: version.BuildNumber, arch: model.X64, drives: map[string]string{}}
	if runtime.GOARCH == "arm64" {
		s.arch = model.ARM64
	}
	s.processors = int(windows.GetActiveProcessorCount(windows.ALL_PROCESSOR_GROUPS))
	for letter := 'Z'; letter >= 'A'; letter-- {
		drive := [...]uint16{uint16(letter), ':', 0}
		var device [windows.MAX_PATH]uint16
		if _, err := windows.QueryDosDevice(&drive[0], &device[0], uint32(len(device))); err == nil {
			s.drives[decodeUTF16(device[:])] = decodeUTF16(drive[:])
		}
	}
	return s
}

func (*windowsAPI) now() time.Time { return time.Now() }

func (*windowsAPI) openProcess(pid, access uint32) (kernelHandle, Status) {
	process, err := windows.OpenProcess(access, false, pid)
	return kernelHandle(process), statusOf(err)
}

// enableDebugPrivilege also succeeds for a user who does not hold it, and changes nothing.
func (*windowsAPI) enableDebugPrivilege() Status {
	var token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_PRIVILEGES, &token); err != nil {
		return statusOf(err)
	}
	defer token.Close()
	wanted := windows.Tokenprivileges{PrivilegeCount: 1}
	wanted.Privileges[0].Attributes = windows.SE_PRIVILEGE_ENABLED
	if err := windows.LookupPrivilegeValue(nil, windows.StringToUTF16Ptr("SeDebugPrivilege"), &wanted.Privileges[0].Luid); err != nil {
		return statusOf(err)
	}
	return statusOf(windows.AdjustTokenPrivileges(token, false, &wanted, 0, nil, nil))
}

func (*windowsAPI) currentProcess() kernelHandle { return kernelHandle(windows.CurrentProcess()) }

func (*windowsAPI) duplicateHandle(handle kernelHandle) (kernelHandle, Status) {
	var duplicate windows.Handle
	self := windows.CurrentProcess()
	err := windows.DuplicateHandle(self, windows.Handle(handle), self, &duplicate, 0, false, windows.DUPLICATE_SAME_ACCESS)
	return kernelHandle(duplicate), statusOf(err)
}

func (*windowsAPI) terminateProcess(process kernelHandle) Status {
	err := windows.TerminateProcess(windows.Handle(process), 0)
	var exitStatus uint32
	if err != nil && windows.GetExitCodeProcess(windows.Handle(process), &exitStatus) == nil && exitStatus != stillActive {
		return success
	}
	return statusOf(err)
}

func (*windowsAPI) closeHandle(handle kernelHandle) Status {
	return statusOf(windows.CloseHandle(windows.Handle(handle)))
}

func (w *windowsAPI) captureSnapshot(process kernelHandle, flags Parts, contextFlags uint32) (s snapshotHandle, status Status) {
	status = returned(w.capture.Call(uintptr(process), uintptr(flags), uintptr(contextFlags), uintptr(unsafe.Pointer(&s))))
	return s, status
}

func (w *windowsAPI) freeSnapshot(owner kernelHandle, s snapshotHandle) Status {
	return returned(w.free.Call(uintptr(owner), uintptr(s)))
}

func (w *windowsAPI) queryProcess(s snapshotHandle, into *processInformation) Status {
	return queryInto(w, s, queryProcessClass, into)
}

func (w *windowsAPI) queryClone(s snapshotHandle) (clone kernelHandle, status Status) {
	status = queryInto(w, s, queryCloneClass, &clone)
	return clone, status
}

func queryInto[T any](w *windowsAPI, s snapshotHandle, class uintptr, into *T) Status {
	return returned(w.query.Call(uintptr(s), class, uintptr(unsafe.Pointer(into)), unsafe.Sizeof(*into)))
}

func (w *windowsAPI) createMarker() (marker markerHandle, status Status) {
	status = returned(w.markerCreate.Call(0, uintptr(unsafe.Pointer(&marker))))
	return marker, status
}

func (w *windowsAPI) freeMarker(marker markerHandle) Status {
	return returned(w.markerFree.Call(uintptr(marker)))
}

func (w *windowsAPI) nextThread(s snapshotHandle, marker markerHandle, into *threadEntry) Status {
	return walkInto(w, s, walkThreadsClass, marker, into)
}

func (w *windowsAPI) nextHandle(s snapshotHandle, marker markerHandle, into *handleEntry) Status {
	return walkInto(w, s, walkHandlesClass, marker, into)
}

func (w *windowsAPI) nextRegion(s snapshotHandle, marker markerHandle, into *regionEntry) Status {
	return walkInto(w, s, walkRegionsClass, marker, into)
}

func walkInto[T any](w *windowsAPI, s snapshotHandle, class uintptr, marker markerHandle, into *T) Status {
	return returned(w.walk.Call(uintptr(s), class, uintptr(marker), uintptr(unsafe.Pointer(into)), unsafe.Sizeof(*into)))
}
