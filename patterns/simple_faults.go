package patterns

import (
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var divideByZero = Detector{
	ID:        "divide-by-zero",
	Title:     "Code divided by zero",
	Catalogue: "Divide by Zero",
	Explanation: `Exception c0000094 or c000008e, by itself or inside a bugcheck; bugcheck 0x7F with trap 0; or a
DivideByZeroException. The divisor is the operand of the faulting instruction: follow it back to where it was set.`,
	LookAlikes: `A div instruction alone. c0000095 is a quotient that does not fit, not a zero divisor.`,
	Severity:   Error,
	Run:        eachFault(judgeDivideByZero),
}

var divideTrap = knowledge.Frames("KiDivideErrorFault* KiTrap00")

func judgeDivideByZero(p *Pass, f *fault) {
	const integer, floating = 0xc0000094, 0xc000008e
	v := verdict{Finding: Finding{Summary: "Division by zero"}}
	switch {
	case f.code == integer, f.isKind(0x7f, 0), f.code == 0 && f.bugcheck == nil && p.frameIn(f, divideTrap) >= 0:
	case f.code == floating:
		v.Summary = "Floating-point division by zero"
		v.Details = []string{"This only raises an exception after some code has unmasked it in the floating-point control word."}
	case f.managed != nil && f.managed.Root().Type == "System.DivideByZeroException":
		v.Evidence, v.Subjects = cite(f.managed.Root().Line), []Subject{{Kind: TypeSubject, Name: f.managed.Root().Type}}
		v.Next = []Command{"!clrstack -a"}
	default:
		return
	}
	if i := f.instruction(); i != nil && strings.Contains(i.Mnemonic, "div") {
		v.Details, v.Evidence = append(v.Details, "The divisor is the last operand of: "+i.Mnemonic+" "+i.Operands), append(v.Evidence, cite(i.Line)...)
		v.Next = append(v.Next, Commandf("ub %s", i.Address), "dv")
	}
	p.reportFault(f, v)
}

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
