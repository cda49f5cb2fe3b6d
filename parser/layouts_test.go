package parser

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dumpscan/dumpscan/model"
)

// layout is a file of testdata/layouts: a synthetic log, and the outline of its model.
type layout struct {
	name         string
	log, outline []byte
}

func layouts(t testing.TB) (all []layout) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/layouts/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil || len(archive.Files) != 2 {
			t.Fatalf("%s must hold a log and a model: %v", path, err)
		}
		all = append(all, layout{filepath.Base(path), archive.Files[0].Data, archive.Files[1].Data})
	}
	if len(all) == 0 {
		t.Fatal("no layouts")
	}
	return all
}

func parseLog(t testing.TB, text []byte, options Options) *model.Log {
	t.Helper()
	document, err := Parse(t.Context(), bytes.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	defer document.Close()
	return document.Log
}

func TestLayouts(t *testing.T) {
	for _, l := range layouts(t) {
		t.Run(l.name, func(t *testing.T) {
			if got := outline(parseLog(t, l.log, Options{})); got != string(l.outline) {
				t.Errorf("got:\n%swant:\n%s", got, l.outline)
			}
		})
	}
}

// outliner prints a model's processes, modules, threads and stacks, a line to each.
type outliner struct{ strings.Builder }

// row prints a heading, and those of the name and value pairs whose value is known.
func (o *outliner) row(heading string, pairs ...any) {
	o.WriteString(heading)
	for i := 0; i < len(pairs); i += 2 {
		switch value := fmt.Sprint(pairs[i+1]); {
		case value == "true":
			fmt.Fprintf(o, " %s", pairs[i])
		case strings.HasSuffix(value, " true}"): // a known Optional
			fmt.Fprintf(o, " %s=%s", pairs[i], value[1:len(value)-len(" true}")])
		case strings.HasSuffix(value, " false}"), strings.Trim(value, "0[]") == "", value == "false", value == "<nil>":
		default:
			fmt.Fprintf(o, " %s=%s", pairs[i], value)
		}
	}
	o.WriteByte('\n')
}

func outline(log *model.Log) string {
	var o outliner
	for _, t := range log.Targets {
		o.row("target", "mode", t.Mode, "arch", t.Arch, "build", t.Build, "live", t.Live, "dump", t.DumpFile, "kind", t.DumpKind, "uptime", t.ProcessUptime, "sessions", t.Sessions)
		for _, p := range t.Processes {
			o.row("process "+p.Address.String(), "pid", p.PID, "parent", p.ParentPID, "image", p.Image, "session", p.Session, "handles", p.Handles,
				"age", p.Elapsed, "frozen", p.DeepFreeze, "exited", p.Exited())
		}
		for _, list := range t.ProcessLists {
			o.row("process list", "size", len(list.Processes), "session", list.Session, "complete", list.Complete())
		}
		for _, m := range t.Modules {
			o.row("module "+m.Name, "start", m.Start, "end", m.End, "path", m.Path, "symbols", m.Symbols, "unloaded", m.Unloaded, "version", m.Version, "company", m.Company)
		}
		for _, stop := range t.Stops {
			o.stop(stop)
		}
	}
	o.row("end", "unread", log.Unread)
	return o.String()
}

func (o *outliner) stop(stop *model.Stop) {
	o.row("stop", "threads", stop.ThreadCount, "complete", stop.ThreadList.Complete())
	for _, t := range stop.Threads {
		o.row("  thread "+t.Label(), "image", t.Image, "name", t.Name, "state", t.State, "reason", t.WaitReason, "waited", t.Waited, "user", t.UserTime, "kernel", t.KernelTime,
			"cpu", t.Processor, "suspend", t.SuspendCount, "current", t.Current, "event", t.Event, "paged-out", t.PagedOut, "start", t.Start, "irps", t.IRPs)
		for _, object := range t.Objects {
			o.row("    waits for "+object.Address.String(), "type", object.Type, "owner", object.Owner)
		}
		if m := t.Reply; m != nil {
			o.row("    waits for reply to "+m.Address.String(), "port", m.Port, "server", m.Server, "lpc", m.LPC)
		}
		if m := t.Managed; m != nil {
			o.row("    managed", "id", t.ManagedID, "dead", m.Dead, "finalizer", m.Finalizer, "pool", m.PoolWorker, "exception", m.Exception)
		}
		for _, trace := range t.Traces {
			o.trace(trace)
		}
	}
	for _, trace := range stop.Traces {
		if trace.Thread == nil {
			o.row("  no thread")
			o.trace(trace)
		}
	}
}

func (o *outliner) trace(trace *model.Trace) {
	kind := [...]string{"native", "wow64", "managed", "context", "analyze", "recorded"}[trace.Kind]
	o.row("    "+kind+" stack", "whole", trace.EndsAtZero, "elided", trace.Elided, "doubtful", trace.Doubtful, "unnamed", trace.Unnamed)
	for i, s := range trace.Stack.Sites {
		var args []model.Address
		if trace.Args != nil && trace.Args[i] != [4]model.Address{} {
			args = trace.Args[i][:]
		}
		o.row(fmt.Sprintf("      %d %s", trace.FrameLine(i), s), "helper", s.Helper, "source", s.Source, "line", s.SourceLine, "args", args)
	}
}
