package patterns

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// The output that many detectors need.
var (
	needStacks = &Need{What: "thread stacks", Kernel: "!process 0 3f", User: "~*kv", Shown: func(t *model.Target) bool {
		return anyStop(t, func(s *model.Stop) bool { return len(s.Traces) > 0 })
	}}
	needManagedStacks = &Need{What: "managed stacks", User: "~*e !clrstack", Applies: isManaged, Shown: func(t *model.Target) bool {
		return anyTrace(t, func(trace *model.Trace) bool { return trace.Kind == model.ManagedTrace })
	}}
	needProcesses = &Need{What: "full process list", Kernel: "!process 0 0", Shown: func(t *model.Target) bool {
		return slices.ContainsFunc(t.ProcessLists, func(list *model.ProcessList) bool { return !list.Filtered })
	}}
	needModules = &Need{What: "module paths", Kernel: "lmv", User: "lmv", Shown: func(t *model.Target) bool {
		return slices.ContainsFunc(t.Modules, func(m *model.Module) bool { return m.Folder() != "" })
	}}
)

func anyStop(t *model.Target, test func(*model.Stop) bool) bool {
	return slices.ContainsFunc(t.Stops, test)
}

func anyTrace(t *model.Target, test func(*model.Trace) bool) bool {
	return anyStop(t, func(s *model.Stop) bool { return slices.ContainsFunc(s.Traces, test) })
}

// runtimeModules are the names that the .NET runtime has had.
var runtimeModules = []string{"mscorwks", "clr", "coreclr", "libcoreclr"}

func isRuntimeModule(name string) bool {
	return slices.ContainsFunc(runtimeModules, func(runtime string) bool { return strings.EqualFold(name, runtime) })
}

// isManaged reports whether the log shows that a user process runs .NET.
func isManaged(t *model.Target) bool {
	if t.Mode == model.KernelMode {
		return false
	}
	return t.DotnetDump || t.Ran("!clrstack", "!syncblk", "!dumpheap", "!pe", "!threadpool", "!finalizequeue") ||
		slices.ContainsFunc(t.Modules, func(m *model.Module) bool { return isRuntimeModule(m.Name) }) ||
		anyStop(t, func(s *model.Stop) bool {
			return slices.ContainsFunc(s.Threads, func(thread *model.Thread) bool { return thread.Managed != nil })
		}) ||
		anyTrace(t, func(trace *model.Trace) bool {
			return trace.Kind == model.ManagedTrace || slices.ContainsFunc(trace.Stack.Sites, func(s *model.Site) bool { return isRuntimeModule(s.Module) })
		})
}
