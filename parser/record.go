package parser

import "github.com/dumpscan/dumpscan/model"

// RecordKind says what a [Record] describes.
type RecordKind string

// The kinds of record. Later versions may add more.
const (
	FrameRecord     RecordKind = "frame"
	ProcessRecord   RecordKind = "process"
	ThreadRecord    RecordKind = "thread"
	ModuleRecord    RecordKind = "module"
	IRPRecord       RecordKind = "irp"
	SyncBlockRecord RecordKind = "syncblock"
)

// Record is one thing as it stands in the log, and one line of `dumpscan parse`.
// Fields that the log does not show are zero or nil.
type Record struct {
	Kind RecordKind `json:"kind"`
	// Line is the line on which it starts.
	Line model.Line `json:"line"`

	Module   string         `json:"module,omitzero"`
	Function string         `json:"function,omitzero"`
	Offset   *model.Address `json:"offset,omitzero"`

	Address    model.Address     `json:"address,omitzero"`
	PID        model.ID          `json:"pid,omitzero"`
	TID        model.ID          `json:"tid,omitzero"`
	Image      string            `json:"image,omitzero"`
	Session    *int              `json:"session,omitzero"`
	Handles    *int              `json:"handles,omitzero"`
	Number     *int              `json:"number,omitzero"`
	State      model.ThreadState `json:"state,omitzero"`
	WaitReason model.WaitReason  `json:"wait_reason,omitzero"`
	Ticks      *uint64           `json:"ticks,omitzero"`

	Name  string        `json:"name,omitzero"`
	Start model.Address `json:"start,omitzero"`
	End   model.Address `json:"end,omitzero"`
	Path  string        `json:"path,omitzero"`

	Thread model.Address `json:"thread,omitzero"`
	Driver string        `json:"driver,omitzero"`

	Index    *int          `json:"index,omitzero"`
	Held     *int          `json:"held,omitzero"`
	OwnerTID model.ID      `json:"owner_tid,omitzero"`
	Object   model.Address `json:"object,omitzero"`
}

// recorder emits records in log order. A record that spans lines is held until
// the next one starts, by which time its later lines have been read.
type recorder struct {
	emit func(Record)
	held func() Record
}

// wanted reports whether anyone is listening. Hot paths ask before they build a record.
func (r *recorder) wanted() bool { return r.emit != nil }

// start holds a record, which build makes once it is complete.
func (r *recorder) start(build func() Record) {
	if r.wanted() {
		r.flush()
		r.held = build
	}
}

func (r *recorder) flush() {
	if r.held != nil {
		r.emit(r.held())
		r.held = nil
	}
}

func (r *recorder) process(p *model.Process, at model.Line) {
	if r.wanted() {
		r.start(func() Record {
			return Record{Kind: ProcessRecord, Line: at, Address: p.Address, PID: p.PID, Image: p.Image, Session: p.Session.Pointer(), Handles: p.Handles.Pointer()}
		})
	}
}

func (r *recorder) thread(t *model.Thread, at model.Line) {
	if r.wanted() {
		r.start(func() Record {
			return Record{Kind: ThreadRecord, Line: at, Address: t.Address, PID: t.PID, TID: t.TID, Image: t.Image,
				Number: t.Number.Pointer(), State: t.State, WaitReason: t.WaitReason, Ticks: t.Ticks.Pointer()}
		})
	}
}

func (r *recorder) module(m *model.Module, at model.Line) {
	r.start(func() Record {
		return Record{Kind: ModuleRecord, Line: at, Name: m.Name, Start: m.Start, End: m.End, Path: m.Path}
	})
}

func (r *recorder) frame(s *model.Site, at model.Line) {
	r.flush()
	record := Record{Kind: FrameRecord, Line: at, Module: s.Module, Function: s.Function}
	if s.Unloaded {
		record.Module = "<Unloaded_" + s.Module + ">"
	}
	if value := model.Address(s.Offset.Value); s.Raw() {
		record.Address = value
	} else if s.Offset.Known {
		record.Offset = &value
	}
	r.emit(record)
}
