package patterns

import (
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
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
