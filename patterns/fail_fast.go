package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var failFast = Detector{
	ID:    "fail-fast",
	Title: "The code found itself in a bad state and ended at once",
	Explanation: `A check in the program, its runtime or the kernel failed, and ended everything without running any handler:
exception c0000409 or bugcheck 0x139 with a fast-fail code, abort, an invalid argument to the C runtime, or .NET's
Environment.FailFast. The code names the check. The debugger's words about a stack buffer overrun do not apply.`,
	LookAlikes: `Fast-fail codes 0 and 2 are real overruns, and are reported as stack-buffer-overrun. Runtimes also use
RaiseFailFastException to end a process after another crash, which is then the finding.`,
	Severity: Error,
	Run:      eachFault(judgeFailFast),
}

// fastFailReasons explains the common codes. Damage that an earlier write did is marked with "!".
var fastFailReasons = map[uint64]string{
	1: "!an object's virtual table is damaged", 3: "!a linked list is corrupt", 4: "the stack pointer is outside the stack", 5: "a function was given an invalid argument",
	7: "abort was called", 8: "an array index is out of range", 10: "!an indirect call goes to an invalid target", 14: "!a reference count is wrong",
	29: "!a balanced tree is corrupt", 57: "!a return address does not match the shadow stack",
}

var givingUpCodes = map[model.Code]string{
	0xc0000602: "", 0xc0000417: fastFailReasons[5], 0x40000015: fastFailReasons[7], 0xc0000420: "an assertion failed",
	0xc000027b:          "nothing handled a Windows Runtime error",
	codeManagedFailFast: "Environment.FailFast was called", 0x80131506: "!the .NET runtime found its own state corrupt",
}

var (
	aborts    = knowledge.Frames("abort terminate std::terminate")
	pureCalls = knowledge.Frames("purecall")
	asserts   = knowledge.Frames("wassert common_assert_to_*")
)

func judgeFailFast(p *Pass, f *fault) {
	reason, listed := givingUpCodes[f.code]
	line := p.passesThrough(f, knowledge.GivingUp)
	unexplained := f.bugcheck == nil && (f.code == 0 || f.code == codeBreakpoint) && (f.exception == nil || f.exception.Signal == "")
	switch {
	case p.failedCookieCheck(f):
		return
	case f.exception != nil && f.exception.Signal == "SIGABRT", unexplained && p.passesThrough(f, aborts) != 0:
		reason = fastFailReasons[7]
	case listed, f.code == codeFastFail, f.is(0x139), f.context != nil && isFastFail(f.context), line != 0 && (unexplained || f.lead == nil && f.bugcheck == nil && f.code != codeAccessViolation):
	default:
		return
	}
	var v verdict
	if f.fastFail.Known {
		name := knowledge.FastFailName(f.fastFail.Value)
		reason, v.kind = cmp.Or(fastFailReasons[f.fastFail.Value], name), fmt.Sprint(f.fastFail.Value)
		v.Details = []string{joinWords(", ", "The fast-fail code is "+hexText(f.fastFail.Value), name) + ". It is not a stack buffer overrun, whatever the debugger's text says."}
		v.Subjects = []Subject{{Kind: ExceptionSubject, Code: model.Code(f.fastFail.Value), Name: name}}
		_, at := f.arg(knowledge.ArgFastFail)
		if v.Evidence = cite(at); f.exception != nil {
			v.Evidence = cite(cmp.Or(at, f.exception.ParametersLine))
		}
	} else if f.code == codeFastFail {
		v.Details = []string{"The log does not show the fast-fail code, which says what check failed."}
		v.Next = []Command{".exr -1"}
	}
	switch {
	case p.frameIn(f, pureCalls) >= 0:
		reason = "a pure virtual function was called"
	case p.frameIn(f, asserts) >= 0:
		reason = givingUpCodes[0xc0000420]
	}
	if reason, v.victim = strings.CutPrefix(reason, "!"); v.victim {
		v.Details = slices.Insert(v.Details, 0, victimNote("data"))
	}
	v.Summary, v.Evidence = joinWords(": ", "Fail fast", reason), append(v.Evidence, cite(f.headline(), line)...)
	p.reportFault(f, v)
}
