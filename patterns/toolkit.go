package patterns

import (
	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// Toolkit lends package rules what the detectors of this package work with, so that
// a rule's findings read like theirs. Its result is for this module alone, and can
// change in any version.
func (p *Pass) Toolkit() toolkit { return toolkit{p} }

type toolkit struct{ p *Pass }

func (k toolkit) Frames() *knowledge.Matcher               { return k.p.frames }
func (k toolkit) Culprit(stack *model.Stack, from int) int { return k.p.culprit(stack, from) }
func (k toolkit) Blame(s *model.Site) *Blame               { return k.p.blame(s) }
func (k toolkit) ByMode(kernel, user Command) Command      { return k.p.byMode(kernel, user) }
func (k toolkit) StackCommand(t *model.Thread) Command     { return k.p.stackCommand(t) }
func (toolkit) ThreadSubject(t *model.Thread) Subject      { return threadSubject(t) }
func (toolkit) ThreadName(t *model.Thread) string          { return threadName(t) }
func (toolkit) ProcessSubject(p *model.Process) Subject    { return processSubject(p) }
func (toolkit) ProcessName(p *model.Process) string        { return processName(p) }
func (toolkit) ModuleSubject(m *model.Module) Subject      { return moduleSubject(m) }
func (toolkit) ImageKey(image string) string               { return imageKey(image) }

// Crash returns what the crash detectors made of an exception, or of the bugcheck when
// e is nil: its stack, the frame of it that faulted, and its thread. Each may be missing.
func (k toolkit) Crash(e *model.Exception) (trace *model.Trace, from int, thread *model.Thread) {
	for _, f := range faults.of(k.p) {
		if e != nil && f.exception == e || e == nil && f.bugcheck != nil {
			return f.trace, max(0, f.from), f.thread()
		}
	}
	return nil, 0, nil
}
