package patterns

import (
	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var stackBufferOverrun = Detector{
	ID:        "stack-buffer-overrun",
	Title:     "A buffer on the stack was overrun",
	Catalogue: "Local Buffer Overflow",
	Explanation: `A function wrote past one of its local arrays, and the compiler's check noticed as it returned: fast-fail
code 0 or 2, bugcheck 0xF7, or __report_gsfailure on the stack. The function that is blamed owns the buffer, although
one that it called may have done the writing. A jump to an address made of text is the same bug without the check.`,
	LookAlikes: `The debugger says "stack buffer overrun" of every c0000409 and every 0x139, whatever the reason; those with
another code are fail-fast. __security_check_cookie and _GSHandlerCheck run in healthy code.`,
	Severity: Error,
	Run:      eachFault(judgeStackBufferOverrun),
}

// failedCookieCheck reports whether a stack cookie was found changed.
func (p *Pass) failedCookieCheck(f *fault) bool {
	const legacyCheck, cookieCheck, windows8 = 0, 2, 9200
	if f.fastFail.Known {
		return f.fastFail.Value == legacyCheck || f.fastFail.Value == cookieCheck
	}
	// Before Windows 8 the code had no other use.
	old := p.Target.Build.Known && p.Target.Build.Value < windows8
	return f.is(0xf7) || p.passesThrough(f, knowledge.CookieChecks) != 0 || f.code == codeFastFail && old && p.passesThrough(f, knowledge.GivingUp) == 0
}

func judgeStackBufferOverrun(p *Pass, f *fault) {
	v := verdict{Finding: Finding{Summary: "Stack buffer overrun", Next: []Command{"dps @$csp"}}}
	switch {
	case p.failedCookieCheck(f):
		v.Details = []string{"The function's stack cookie had changed when it returned. The frames beneath it may be overwritten too."}
		v.Evidence = cite(p.passesThrough(f, knowledge.CookieChecks))
	case f.access == model.ExecuteAccess && asText(f.touched.Value) != "":
		v.Details = []string{"The thread jumped to an address that spells \"" + asText(f.touched.Value) + "\", so text was written over a return address or a function pointer."}
		v.Evidence, v.weak = cite(f.touchedLine), true
	default:
		return
	}
	p.reportFault(f, v)
}
