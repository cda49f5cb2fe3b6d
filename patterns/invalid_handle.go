package patterns

import (
	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var invalidHandle = Detector{
	ID:        "invalid-handle",
	Title:     "Code used or closed a handle that is not valid",
	Catalogue: "Invalid Handle",
	Explanation: `Exception c0000008 or c0000235, Application Verifier's stop 0x300, or bugcheck 0x93. The handle was
closed twice, never opened, or protected from closing. Windows raises this mostly under a debugger, the verifier or strict
handle checks; elsewhere the same bug can silently close someone else's handle. Handle tracing records who closed it first.`,
	LookAlikes: `c0000008 or error 6 as a thread's last status is only a call that failed.`,
	Severity:   Error,
	Run:        eachFault(judgeInvalidHandle),
}

const verifierInvalidHandle model.Code = 0x300

func judgeInvalidHandle(p *Pass, f *fault) {
	const invalid, protected = 0xc0000008, 0xc0000235
	v := verdict{Finding: Finding{Summary: "Invalid handle", Next: []Command{"!htrace -enable", "!htrace"}}}
	switch handle, _ := f.arg("handle"); {
	case f.code == invalid:
	case f.code == protected:
		v.Summary = "A protected handle was closed"
	case f.is(0x93):
		if handle.Known {
			v.Summary, v.Next = "Invalid handle "+hexText(handle.Value), []Command{Commandf("!handle %x f", handle.Value), Commandf("!htrace %x", handle.Value)}
		}
	case f.verifier != nil && f.verifier.Code == verifierInvalidHandle:
		v.Details, v.Evidence = []string{"Application Verifier stopped at exception c0000008."}, f.complaints()
		v.Subjects, v.Next = []Subject{{Kind: ExceptionSubject, Code: invalid, Name: knowledge.StatusName(invalid)}}, []Command{"!htrace"}
		if args := f.verifier.Args; len(args) > 2 && f.trace == nil {
			v.Next = []Command{Commandf(".cxr %s; kv", model.Address(args[2])), "!htrace"}
		}
	case f.code == 0 && p.frameIn(f, handleChecks) >= 0:
		v.Evidence, v.weak = cite(p.passesThrough(f, handleChecks)), true
	default:
		return
	}
	p.reportFault(f, v)
}
