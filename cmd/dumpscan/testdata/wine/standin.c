/*
 * A stand-in for the Process Snapshotting API and MiniDumpWriteDump, which describes one
 * sick process. It fills the structures of the real header by name, over a background of
 * junk, so that a Go field at the wrong offset shows in the log.
 *
 * On standard error it tells what it was asked for and, at exit, what was not released.
 * STANDIN_FAIL names a function that is to fail.
 */
#include <windows.h>
#include <winternl.h>
#include <dbghelp.h>
#include <processsnapshot.h>
#include <stdio.h>

#define EXPORT __declspec(dllexport)
#define FAIL_IF_ASKED(name, status) if (asked_to_fail(name)) return status
#define SECOND 10000000LL
#define AGE (5400 * SECOND)

enum { LEAKED_THREADS = 1200, LEAKED_EVENTS = 24000, ZOMBIES = 600 };

static struct { int open; DWORD flags, context_flags, pid; LONGLONG taken; HANDLE clone; } snapshot;
static int open_markers;
static HANDLE clone_watch;

/* A marker owns the memory that its entries point to. Here that lasts only until the next entry. */
struct marker { CONTEXT context; DWORD position; wchar_t type[64], name[MAX_PATH]; };

static int asked_to_fail(const char *name) {
    const char *asked = getenv("STANDIN_FAIL");
    return asked && !strcmp(asked, name);
}

static FILETIME filetime(LONGLONG ticks) { return (FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)}; }

static int is_snapshot(HPSS handle) { return handle == (HPSS)&snapshot && snapshot.open; }

/* lend copies text without its terminator, and returns its length in bytes. */
static WORD lend(wchar_t *to, const wchar_t **field, const wchar_t *text) {
    *field = memcpy(to, text, wcslen(text) * 2);
    return wcslen(text) * 2;
}

static const wchar_t *on_drive_c(const wchar_t *path) {
    static wchar_t full[MAX_PATH];
    QueryDosDeviceW(L"C:", full, MAX_PATH);
    return wcscat(full, path);
}

static void fill_process(PSS_PROCESS_INFORMATION *p) {
    p->ExitStatus = STILL_ACTIVE;
    p->ProcessId = snapshot.pid;
    p->ParentProcessId = 0x3f8;
    p->Flags = PSS_PROCESS_FLAGS_NONE;
    p->CreateTime = filetime(snapshot.taken - AGE);
    p->UserTime = filetime(5000 * SECOND);
    p->KernelTime = filetime(70 * SECOND);
    p->WorkingSetSize = 5000000001;
    p->PrivateUsage = 6000000002;
    wcscpy(p->ImageFileName, on_drive_c(L"\\B\u00fccher\\orders.exe"));
}

/* Thread 0 spins, thread 1 is suspended, thread 2 has ended, and the rest are leaked. */
static int fill_thread(PSS_THREAD_ENTRY *t, struct marker *m, DWORD i) {
    t->ExitStatus = i == 2 ? 7 : STILL_ACTIVE;
    t->Flags = i == 2 ? PSS_THREAD_FLAGS_TERMINATED : PSS_THREAD_FLAGS_NONE;
    t->ThreadId = 0x1000 + 4 * i;
    t->TebBaseAddress = (void *)(0x5c3e1a000 + 0x2000ULL * i);
    t->Priority = 9;
    t->CreateTime = filetime(snapshot.taken - AGE + 4 * SECOND * i);
    t->CaptureTime = filetime(snapshot.taken);
    t->UserTime = filetime(i == 0 ? 4990 * SECOND : SECOND / 4);
    t->KernelTime = filetime(i == 0 ? 60 * SECOND : SECOND / 8);
    t->Win32StartAddress = (void *)(0x7ff6a0001200 + 0x100 * min(i, 3));
    t->SuspendCount = i == 1 ? 3 : 0;
    t->SizeOfContextRecord = 0;
    t->ContextRecord = NULL;
    if (snapshot.flags & PSS_CAPTURE_THREAD_CONTEXT) {
        m->context.ContextFlags = snapshot.context_flags;
        m->context.Rip = 0x7ff6a0002345;
        m->context.Rsp = 0x5c3f7f8a8;
        t->SizeOfContextRecord = sizeof m->context;
        t->ContextRecord = &m->context;
    }
    return i < 3 + LEAKED_THREADS;
}

/* The first handles are one of each kind. Exited processes and leaked events follow. */
static int fill_handle(PSS_HANDLE_ENTRY *h, struct marker *m, DWORD i) {
    static const wchar_t *const types[] = {L"ALPC Port", L"Process", L"Thread", L"Mutant", L"Event", L"Section", L"Semaphore", L"Mutant"};
    DWORD kind = i < 8 ? i : i < 8 + ZOMBIES ? PSS_OBJECT_TYPE_PROCESS : PSS_OBJECT_TYPE_EVENT;
    __typeof__(h->TypeSpecificInformation) *d = &h->TypeSpecificInformation;
    h->Handle = (HANDLE)(4 + 4ULL * i);
    h->Flags = (snapshot.flags & PSS_CAPTURE_HANDLE_NAME_INFORMATION ? PSS_HANDLE_HAVE_TYPE | PSS_HANDLE_HAVE_NAME : 0) |
               (snapshot.flags & PSS_CAPTURE_HANDLE_BASIC_INFORMATION ? PSS_HANDLE_HAVE_BASIC_INFORMATION : 0) |
               (snapshot.flags & PSS_CAPTURE_HANDLE_TYPE_SPECIFIC_INFORMATION ? PSS_HANDLE_HAVE_TYPE_SPECIFIC_INFORMATION : 0);
    h->ObjectType = i == 7 ? PSS_OBJECT_TYPE_MUTANT : kind;
    h->GrantedAccess = 0x1f0003;
    h->HandleCount = 2;
    h->TypeNameLength = lend(m->type, &h->TypeName, types[kind]);
    h->ObjectNameLength = lend(m->name, &h->ObjectName, i == 7 ? L"\\BaseNamedObjects\\Ledger" : L"");
    switch (h->ObjectType) {
    case PSS_OBJECT_TYPE_PROCESS:
        d->Process.ExitStatus = i < 8 ? STILL_ACTIVE : 0xc0000005;
        d->Process.ProcessId = 0x8000 + 4 * i;
        break;
    case PSS_OBJECT_TYPE_THREAD:
        d->Thread.ExitStatus = STILL_ACTIVE;
        d->Thread.ProcessId = 0x8004;
        d->Thread.ThreadId = 0x9008;
        break;
    case PSS_OBJECT_TYPE_MUTANT:
        d->Mutant.Abandoned = i == 7;
        d->Mutant.OwnerProcessId = i == 7 ? 0 : 0x8004;
        d->Mutant.OwnerThreadId = i == 7 ? 0 : 0x9008;
        break;
    case PSS_OBJECT_TYPE_EVENT:
        d->Event.ManualReset = TRUE;
        d->Event.Signaled = FALSE;
        break;
    case PSS_OBJECT_TYPE_SECTION:
        d->Section.MaximumSize.QuadPart = 7000000003;
        break;
    case PSS_OBJECT_TYPE_SEMAPHORE:
        d->Semaphore.CurrentCount = 3;
        d->Semaphore.MaximumCount = 11;
        break;
    default:
        break;
    }
    return i < 8 + ZOMBIES + LEAKED_EVENTS;
}

static int fill_region(PSS_VA_SPACE_ENTRY *r, struct marker *m, DWORD i) {
    static const struct { ULONG_PTR base, allocation, size; DWORD state, protect, type; const wchar_t *file; } regions[] = {
        {0, 0, 0x7ff000000000, MEM_FREE, PAGE_NOACCESS, 0, NULL},
        {0x7ff000000000, 0x7ff000000000, 0x6a0000000, MEM_RESERVE, 0, MEM_PRIVATE, NULL},
        {0x7ff6a0000000, 0x7ff6a0000000, 0x1000, MEM_COMMIT, PAGE_READONLY, MEM_IMAGE, L"\\B\u00fccher\\orders.exe"},
        {0x7ff6a0001000, 0x7ff6a0000000, 0x3f000, MEM_COMMIT, PAGE_EXECUTE_READ, MEM_IMAGE, NULL},
        {0x7ffb10000000, 0x7ffb10000000, 0x40000, MEM_COMMIT, PAGE_EXECUTE_READ, MEM_IMAGE, L"\\Users\\Public\\kernel32.dll"},
        {0x7ffb1bcb0000, 0x7ffb1bcb0000, 0x40000, MEM_COMMIT, PAGE_EXECUTE_READ, MEM_IMAGE, L"\\Windows\\System32\\ntdll.dll"},
    };
    if (i == ARRAYSIZE(regions)) return 0;
    int named = regions[i].file && snapshot.flags & PSS_CAPTURE_VA_SPACE_SECTION_INFORMATION;
    r->BaseAddress = (void *)regions[i].base;
    r->AllocationBase = (void *)regions[i].allocation;
    r->RegionSize = regions[i].size;
    r->State = regions[i].state;
    r->Protect = regions[i].protect;
    r->Type = regions[i].type;
    r->TimeDateStamp = 0x65f2c1a4;
    r->CheckSum = 0x4b1d2;
    r->SizeOfImage = named ? 0x40000 : 0;
    r->MappedFileNameLength = lend(m->name, &r->MappedFileName, named ? on_drive_c(regions[i].file) : L"");
    return 1;
}

EXPORT DWORD WINAPI PssCaptureSnapshot(HANDLE process, PSS_CAPTURE_FLAGS flags, DWORD context_flags, HPSS *handle) {
    PUBLIC_OBJECT_BASIC_INFORMATION rights;
    FAIL_IF_ASKED("PssCaptureSnapshot", ERROR_ACCESS_DENIED);
    if (NtQueryObject(process, ObjectBasicInformation, &rights, sizeof rights, NULL)) return ERROR_INVALID_HANDLE;
    /* Windows adds the limited right to the full one. */
    fprintf(stderr, "stand-in: flags %#x, context %s, access %#lx\n", flags,
            context_flags == CONTEXT_ALL ? "all" : context_flags == CONTEXT_CONTROL ? "control" : context_flags ? "wrong" : "none",
            rights.GrantedAccess & ~PROCESS_QUERY_LIMITED_INFORMATION);
    if (flags & PSS_CAPTURE_VA_CLONE) {
        /* The clone is a real process, which never runs and which freeing the snapshot does not end. */
        char command[] = "cmd.exe /c exit";
        STARTUPINFOA startup = {.cb = sizeof startup};
        PROCESS_INFORMATION clone;
        if (!CreateProcessA(NULL, command, NULL, NULL, FALSE, CREATE_SUSPENDED | DETACHED_PROCESS, NULL, NULL, &startup, &clone)) return GetLastError();
        snapshot.clone = clone.hProcess;
        clone_watch = OpenProcess(SYNCHRONIZE | PROCESS_TERMINATE, FALSE, clone.dwProcessId);
    }
    GetSystemTimeAsFileTime((FILETIME *)&snapshot.taken);
    snapshot.open = 1, snapshot.flags = flags, snapshot.context_flags = context_flags, snapshot.pid = GetProcessId(process);
    *handle = (HPSS)&snapshot;
    SetLastError(ERROR_GEN_FAILURE); /* which means nothing after these functions */
    return ERROR_SUCCESS;
}

EXPORT DWORD WINAPI PssFreeSnapshot(HANDLE owner, HPSS handle) {
    FAIL_IF_ASKED("PssFreeSnapshot", ERROR_NOT_SUPPORTED);
    if (GetProcessId(owner) != GetCurrentProcessId()) return ERROR_NOT_SUPPORTED;
    if (!is_snapshot(handle) || open_markers) return ERROR_INVALID_HANDLE;
    if (snapshot.clone) CloseHandle(snapshot.clone);
    snapshot.open = 0;
    return ERROR_SUCCESS;
}

EXPORT DWORD WINAPI PssQuerySnapshot(HPSS handle, PSS_QUERY_INFORMATION_CLASS class, void *buffer, DWORD length) {
    if (!is_snapshot(handle)) return ERROR_INVALID_HANDLE;
    switch (class) {
    case PSS_QUERY_PROCESS_INFORMATION:
        if (length != sizeof(PSS_PROCESS_INFORMATION)) return ERROR_BAD_LENGTH;
        fill_process(memset(buffer, 0xa5, length));
        return ERROR_SUCCESS;
    case PSS_QUERY_VA_CLONE_INFORMATION:
        if (length != sizeof(PSS_VA_CLONE_INFORMATION)) return ERROR_BAD_LENGTH;
        ((PSS_VA_CLONE_INFORMATION *)buffer)->VaCloneHandle = snapshot.clone;
        return snapshot.clone ? ERROR_SUCCESS : ERROR_NOT_FOUND;
    default:
        return ERROR_INVALID_PARAMETER;
    }
}

EXPORT DWORD WINAPI PssWalkMarkerCreate(PSS_ALLOCATOR const *allocator, HPSSWALK *handle) {
    if (allocator) return ERROR_INVALID_PARAMETER;
    struct marker *m = memset(malloc(sizeof *m), 0x5e, sizeof *m);
    m->position = 0;
    *handle = (HPSSWALK)m;
    open_markers++;
    return ERROR_SUCCESS;
}

EXPORT DWORD WINAPI PssWalkMarkerFree(HPSSWALK handle) {
    free(handle);
    open_markers--;
    return ERROR_SUCCESS;
}

EXPORT DWORD WINAPI PssWalkSnapshot(HPSS handle, PSS_WALK_INFORMATION_CLASS class, HPSSWALK marker, void *buffer, DWORD length) {
    struct marker *m = (struct marker *)marker;
    if (!is_snapshot(handle)) return ERROR_INVALID_HANDLE;
    if (m->position == 2) FAIL_IF_ASKED("PssWalkSnapshot", ERROR_NOT_ENOUGH_MEMORY);
#define WALK(flag, type, fill) \
    !(snapshot.flags & flag) ? ERROR_NOT_FOUND : length != sizeof(type) ? ERROR_BAD_LENGTH : \
    fill(memset(buffer, 0xa5, length), m, m->position++) ? ERROR_SUCCESS : ERROR_NO_MORE_ITEMS
    switch (class) {
    case PSS_WALK_THREADS: return WALK(PSS_CAPTURE_THREADS, PSS_THREAD_ENTRY, fill_thread);
    case PSS_WALK_HANDLES: return WALK(PSS_CAPTURE_HANDLES, PSS_HANDLE_ENTRY, fill_handle);
    case PSS_WALK_VA_SPACE: return WALK(PSS_CAPTURE_VA_SPACE, PSS_VA_SPACE_ENTRY, fill_region);
    default: return ERROR_INVALID_PARAMETER;
    }
}

static BOOL dump_failed(DWORD status) {
    SetLastError(HRESULT_FROM_WIN32(status));
    return FALSE;
}

EXPORT WINBOOL WINAPI MiniDumpWriteDump(HANDLE process, DWORD pid, HANDLE file, MINIDUMP_TYPE type, const PMINIDUMP_EXCEPTION_INFORMATION exception,
                                        const PMINIDUMP_USER_STREAM_INFORMATION streams, const PMINIDUMP_CALLBACK_INFORMATION callback) {
    /* Debian's header lacks IsProcessSnapshotCallback, and puts Status outside the union that it belongs to. */
    MINIDUMP_CALLBACK_INPUT input = {.ProcessId = pid, .ProcessHandle = process, .CallbackType = 16};
    MINIDUMP_CALLBACK_OUTPUT output = {0};
    DWORD written;
    if (!callback || !callback->CallbackRoutine(callback->CallbackParam, &input, &output) || *(HRESULT *)&output != S_FALSE || !is_snapshot(process))
        return dump_failed(ERROR_INVALID_HANDLE);
    if (pid != snapshot.pid || exception || streams ||
        type != (MiniDumpWithFullMemory | MiniDumpWithHandleData | MiniDumpWithUnloadedModules | MiniDumpWithFullMemoryInfo | MiniDumpWithThreadInfo))
        return dump_failed(ERROR_INVALID_PARAMETER);
    if (!WriteFile(file, "MDMP\x93\xa7\0\0", 8, &written, NULL)) return dump_failed(GetLastError());
    FAIL_IF_ASKED("MiniDumpWriteDump", dump_failed(ERROR_DISK_FULL));
    return TRUE;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_DETACH) {
        int clones = clone_watch && WaitForSingleObject(clone_watch, 5000) != WAIT_OBJECT_0;
        if (clones) TerminateProcess(clone_watch, 1);
        fprintf(stderr, "stand-in: left %d markers, %d snapshots, %d clones\n", open_markers, snapshot.open, clones);
        fflush(stderr);
    }
    return TRUE;
}
