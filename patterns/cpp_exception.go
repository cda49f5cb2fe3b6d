package patterns

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var cppException = Detector{
	ID:        "cpp-exception",
	Title:     "Nothing caught a C++ exception",
	Catalogue: "C++ Exception",
	Explanation: `Exception e06d7363 reached its second chance or ended the process, or a throw stands beneath abort or
terminate. The caller of _CxxThrowException threw it. The exception's second parameter is the object, which for a
std::exception points to its message.`,
	LookAlikes: `First-chance C++ exceptions come by the hundred in healthy programs, and so do the stacks printed for
them. The .NET runtime throws and catches its own.`,
	Severity: Error,
	Run:      eachFault(judgeCppException),
}

var (
	// standardThrowers are the library's helpers that each throw one type.
	standardThrowers = []struct {
		frames *knowledge.FrameSet
		thrown string
	}{
		{knowledge.Frames("std::_Xout_of_range"), "std::out_of_range"},
		{knowledge.Frames("std::_Xlength_error"), "std::length_error"},
		{knowledge.Frames("std::_Xinvalid_argument"), "std::invalid_argument"},
		{knowledge.Frames("std::_Xbad_function_call"), "std::bad_function_call"},
		{knowledge.Frames("std::_Xbad_alloc std::_Nomemory scrt_throw_std_bad_alloc"), "std::bad_alloc"},
		{knowledge.Frames("std::_Throw_Cpp_error std::_Throw_C_error std::_Throw_system_error*"), "std::system_error"},
		{knowledge.Frames("com_raise_error com_issue_error*"), "_com_error"},
		{knowledge.Frames("winrt::throw_hresult"), "winrt::hresult_error"},
	}
)

func judgeCppException(p *Pass, f *fault) {
	throw := p.frameIn(f, cppThrow)
	// A throw further down, beneath real work, is one whose catch block is running.
	ledHere := throw >= 0 && f.from >= 0 && p.frames.Next(f.trace.Stack, cppThrow, f.from) >= 0 && p.isOnlyPlumbing(f.trace, f.from, p.frames.Next(f.trace.Stack, cppThrow, f.from))
	if f.code != codeCppException && (!ledHere || f.code == codeAccessViolation) {
		return
	}
	v := verdict{Finding: Finding{Summary: "Uncaught C++ exception", Evidence: cite(f.headline(), frameLine(f.trace, throw))}}
	if throw >= 0 && throw+1 < len(f.trace.Stack.Sites) && p.frames.Is(f.trace.Stack.Sites[throw+1], runtimeFrames) {
		return
	}
	if f.doubt != "" {
		v.Summary = "C++ exception"
	}
	if thrown := p.thrownType(f, throw); thrown != "" {
		v.Summary, v.Subjects = v.Summary+" "+thrown, []Subject{{Kind: TypeSubject, Name: thrown}}
		v.lastResort = thrown
	}
	if p.suspectOf(f).site != nil {
		v.Summary += ", thrown"
	}
	if v.Next = []Command{".exr -1"}; f.code == codeCppException && f.exception != nil && f.exception.Parameter(1).Known {
		object := model.Address(f.exception.Parameters[1])
		v.Details = []string{"The object is at " + hexText(uint64(object)) + ". Its first pointer names its type, and for a std::exception the second is its message."}
		v.Next = []Command{Commandf("dps %s L2", object), Commandf("dpa %s L2", object)}
	}
	p.reportFault(f, v)
}

// thrownType names the exception's class by the helper that threw it, or else by the
// decorated name in ProcDump's comment: ".?AVruntime_error@std@@".
func (p *Pass) thrownType(f *fault, throw int) string {
	for _, thrower := range standardThrowers {
		if p.frameIn(f, thrower.frames) > throw {
			return thrower.thrown
		}
	}
	_, decorated, _ := strings.Cut(commentWith(p.Target, "e06d7363").Value, "?A")
	name, _, found := strings.Cut(decorated, "@@")
	if !found || name == "" || strings.Contains(name, "?") {
		return "" // a template's name needs a real undecorator
	}
	scopes := strings.Split(name[1:], "@")
	slices.Reverse(scopes)
	return strings.Join(scopes, "::")
}

// isOnlyPlumbing reports whether no frame from from up to end does work of its own.
func (p *Pass) isOnlyPlumbing(trace *model.Trace, from, end int) bool {
	working := p.frames.Telling(trace.Stack, from)
	return working < 0 || working >= end
}
