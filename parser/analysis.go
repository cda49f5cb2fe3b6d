package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// analysisState follows !analyze and a dump's comment.
type analysisState struct {
	// stop is the one that the target's Analysis belongs to.
	stop *model.Stop
	// key is the last "Key :" line's, until its value comes.
	key string
	// siteField is the field whose call site is on the next line.
	siteField string
	// commentLine is the last line of the comment so far.
	commentLine model.Line
}

// analysisBlock is loose: !analyze explains itself in prose, and has hundreds of fields.
var analysisBlock = &block{name: "!analyze", loose: true, holdsStacks: true}

func analysisGrammars() []*grammar {
	return []*grammar{form[analysisBanner](), form[analysisField](), form[analysisPair](), form[probableCause](), form[dumpComment](), form[globalFlags]()}
}

// enterAnalysis goes on with this stop's analysis, or starts it.
func (a *assembler) enterAnalysis(l *line) *model.Analysis {
	a.enter(analysisBlock)
	s, crash := &a.crash.analysis, &a.target.Crash
	if s.siteField = ""; s.stop != a.stop {
		s.stop, crash.Analysis = a.stop, &model.Analysis{Line: l.number}
	}
	a.crash.context = contextState{}
	return crash.Analysis
}

func (a *assembler) addField(name, value string, l *line) {
	const maxFields = 2000 // a script can run !analyze in a loop
	if analysis := a.target.Crash.Analysis; len(analysis.Fields) < maxFields {
		analysis.Fields = append(analysis.Fields, model.Fact{Line: l.number, Name: name, Value: value})
	}
}

// analysisBanner starts !analyze, in a box of stars.
//
//	Exception Analysis
type analysisBanner struct {
	Kernel bool `parser:"'*'? (@'Bugcheck' | 'Exception') 'Analysis' '*'?"`
}

func (g *analysisBanner) apply(a *assembler, l *line) bool {
	// With no prompt between them, two whole reports are those of two dumps.
	if _, done := a.target.Crash.Analysis.Field("FAILURE_BUCKET_ID"); done && !a.session.prompted {
		a.newTarget(l)
	}
	if a.enterAnalysis(l); g.Kernel {
		a.sawMode(model.KernelMode)
	}
	return true
}

// analysisField is one of the fields of !analyze that say something of the crash.
//
//	FAILURE_BUCKET_ID:  NULL_POINTER_WRITE_c0000005_app.exe!main
//	EXCEPTION_CODE: (NTSTATUS) 0xc0000005 - The instruction at 0x%p referenced memory at 0x%p.
//	TRAP_FRAME:  ffffd48f77af97e0 -- (.trap 0xffffd48f77af97e0)
type analysisField struct {
	Name   string `parser:"@('KEY_VALUES_STRING' | 'STACK_TEXT' | 'STACK_COMMAND' | 'CONTEXT' | 'TRAP_FRAME' | 'TSS' | 'EXCEPTION_RECORD' | 'EXCEPTION_CODE' | 'EXCEPTION_CODE_STR' | 'ERROR_CODE' | 'EXCEPTION_PARAMETER1' | 'EXCEPTION_PARAMETER2' | 'EXCEPTION_PARAMETER3' | 'READ_ADDRESS' | 'WRITE_ADDRESS' | 'EXECUTE_ADDRESS' | 'FAULTING_IP' | 'FOLLOWUP_IP' | 'FAULTING_THREAD' | 'FAULTING_MODULE' | 'FAULTING_SOURCE_FILE' | 'FAULTING_SOURCE_LINE' | 'FAULTING_SOURCE_LINE_NUMBER' | 'FAULTING_SOURCE_CODE' | 'FAILED_INSTRUCTION_ADDRESS' | 'SYMBOL_NAME' | 'SYMBOL_STACK_INDEX' | 'MODULE_NAME' | 'IMAGE_NAME' | 'IMAGE_VERSION' | 'PROCESS_NAME' | 'CRITICAL_PROCESS' | 'BUGCHECK_STR' | 'BUCKET_ID' | 'DEFAULT_BUCKET_ID' | 'FAILURE_BUCKET_ID' | 'FAILURE_ID_HASH' | 'PRIMARY_PROBLEM_CLASS' | 'LAST_CONTROL_TRANSFER' | 'CURRENT_IRQL' | 'MEMORY_CORRUPTOR' | 'DISK_HARDWARE_ERROR' | 'DPC_TIMEOUT_TYPE' | 'DRVPOWERSTATE_SUBCODE' | 'POOL_ADDRESS' | 'STACK_OVERFLOW' | 'FREED_POOL_TAG' | 'NTGLOBALFLAG' | 'APPLICATION_VERIFIER_FLAGS' | 'APPLICATION_VERIFIER_LOADED' | 'MANAGED_OBJECT_NAME' | 'EXCEPTION_MESSAGE' | 'ADDITIONAL_DEBUG_TEXT' | 'FILE_IN_CAB' | 'VIRTUAL_MACHINE' | 'OS_VERSION' | 'OSPLATFORM_TYPE' | 'COMMENT' | 'FOLLOWUP_NAME') ':'"`
	Number num    `parser:"('(' Word ')')? @@?"`
	Rest   tail   `parser:"@@?"`
}

func (g *analysisField) apply(a *assembler, l *line) bool {
	analysis := a.enterAnalysis(l)
	value := bytes.TrimSpace(l.text[bytes.IndexByte(l.text, ':')+1:])
	a.addField(g.Name, string(value), l)
	switch number := g.Number.address(l); g.Name {
	case "STACK_TEXT":
		a.expectAnalysisStack(analysis)
	case "CONTEXT":
		if bytes.Contains(value, []byte(".cxr 0x0;")) {
			a.expectContext(model.LiveContext, 0)
		} else if number == 0 {
			a.expectContext(model.ExceptionContext, 0)
		} else {
			a.expectContext(model.RecordContext, number)
		}
	case "TRAP_FRAME", "TSS":
		a.expectContext(model.TrapContext, number)
	case "EXCEPTION_RECORD":
		if number != allOnes && number != allOnes>>32 {
			a.crash.exception.record = number
		}
	case "FAULTING_IP", "FOLLOWUP_IP", "FAILED_INSTRUCTION_ADDRESS":
		a.crash.analysis.siteField = g.Name
	case "FAULTING_THREAD":
		analysis.Thread = a.faultingThread(number)
	case "SYMBOL_NAME":
		if bytes.ContainsAny(value, "!+") {
			analysis.Symbol = a.site(value)
		}
	case "BUGCHECK_STR":
		if a.target.Crash.Bugcheck == nil && a.target.Mode != model.UserMode && bytes.HasPrefix(value, []byte("0x")) {
			a.setBugcheck(model.Bugcheck{Line: l.number, Code: model.Code(readNumber(value, 16))}, l)
		}
	case "NTGLOBALFLAG":
		a.setGlobalFlags(g.Number, l)
	case "COMMENT":
		a.addComment(value, l)
	default:
		if g.Number.ok() && a.target.Mode != model.KernelMode {
			a.completeException(g.Name, number, l)
		}
	}
	return true
}

func (a *assembler) expectAnalysisStack(analysis *model.Analysis) {
	if analysis.Thread.Address != 0 {
		a.expectStack(model.AnalyzeTrace, a.stop.AddThread(analysis.Thread, analysis.Line))
	} else {
		a.expectStack(model.AnalyzeTrace)
	}
	a.stack.then = func(t *model.Trace) {
		if analysis.Trace = t; t.Stack.Sites[0].Module == "nt" {
			a.sawMode(model.KernelMode)
		}
	}
}

// faultingThread reads FAULTING_THREAD, which can also be -1 or, after -hang, a thread's
// number. Thread ids are multiples of four.
func (a *assembler) faultingThread(value model.Address) model.ThreadRef {
	c, _ := a.command("!analyze")
	switch {
	case value%4 != 0 || value < 0x40:
	case a.target.Mode == model.KernelMode:
		return model.ThreadRef{Address: value}
	case !slices.Contains(c.Args, "-hang"):
		return model.ThreadRef{TID: model.ID(value)}
	}
	return model.ThreadRef{}
}

// completeException takes from the fields what the log has cut from the exception record.
func (a *assembler) completeException(field string, value model.Address, l *line) {
	e := a.exceptionHere(func(e *model.Exception) bool { return e.Event })
	access, isAddress := strings.CutSuffix(field, "_ADDRESS")
	index, isParameter := strings.CutPrefix(field, "EXCEPTION_PARAMETER")
	switch {
	case e == nil && strings.HasPrefix(field, "EXCEPTION_CODE"):
		e = a.addException(model.Exception{Code: model.Code(value), Event: true}, l)
		e.Context = lastMatch(a.target.Crash.Contexts, func(c *model.Context) bool { return c.Stop == a.stop && c.Source == model.ExceptionContext })
	case e == nil:
	case isParameter:
		addParameter(e, int(index[0]-'1'), uint64(value), l.number)
	case isAddress && access != "POOL" && !e.Touched.Known:
		e.Access, e.Touched, e.TouchedLine = model.Access(strings.ToLower(access)), model.Some(value), l.number
	}
}

// takeFieldSite takes the line as the call site under FAULTING_IP or its like.
func (a *assembler) takeFieldSite(l *line) bool {
	s := &a.crash.analysis
	if !a.in(analysisBlock) || s.siteField == "" || a.gap > 0 {
		return false
	}
	if s.siteField == "FAULTING_IP" {
		a.target.Crash.Analysis.Faulting = a.site(l.text)
	}
	if fields := a.target.Crash.Analysis.Fields; fields[len(fields)-1].Name == s.siteField {
		fields[len(fields)-1].Line, fields[len(fields)-1].Value = l.number, string(l.text)
	}
	s.siteField = ""
	return true
}

// analysisPair is half of a pair under KEY_VALUES_STRING.
//
//	Key  : Failure.Bucket
//	Value: NULL_POINTER_WRITE_c0000005_app.exe!main
type analysisPair struct {
	IsKey bool `parser:"(@'Key' | 'Value') ':'"`
	Text  tail `parser:"@@?"`
}

func (g *analysisPair) apply(a *assembler, l *line) bool {
	s := &a.crash.analysis
	switch {
	case !a.in(analysisBlock):
		return false
	case g.IsKey:
		s.key = g.Text.text(l)
	case s.key != "":
		a.addField(s.key, g.Text.text(l), l)
		if s.key == "CLR.Exception.Type" && g.Text.ok() {
			message, _ := a.target.Crash.Analysis.Field("CLR.Exception." + g.Text.text(l) + "._message")
			a.addManaged(&model.ManagedException{Line: l.number, Type: g.Text.text(l), Message: message.Value, MessageLine: message.Line})
		}
		s.key = ""
	}
	return true
}

// probableCause is the verdict of !analyze without -v.
//
//	Probably caused by : vendor.sys ( vendor+1981 )
type probableCause struct {
	Image word   `parser:"'Probably' 'caused' 'by' ':' @@"`
	Site  symbol `parser:"('(' @@)?"`
	Rest  tail   `parser:"@@?"`
}

func (g *probableCause) apply(a *assembler, l *line) bool {
	analysis := a.enterAnalysis(l)
	if a.addField("IMAGE_NAME", g.Image.text(l), l); g.Site.ok() {
		analysis.Symbol = a.site(g.Site.bytes(l))
		a.addField("SYMBOL_NAME", g.Site.text(l), l)
	}
	return true
}

// dumpComment is a line of the comment that the dump's writer left, or MEX's note of one.
//
//	Comment: 'LiveKD live system view'
//	*** Manual dump'
//	Bugcheck: This is a myfault.sys dump.
type dumpComment struct {
	More bool `parser:"( 'Comment' ':' \"'\" | 'Bugcheck' ':' (?= 'This') | @'**' (?= ~'**') )"`
	Text tail `parser:"@@?"`
}

func (g *dumpComment) apply(a *assembler, l *line) bool {
	if last := a.crash.analysis.commentLine; g.More && (last == 0 || a.gap > 0 || l.number-last > 2) {
		return false
	}
	a.addComment(g.Text.bytes(l), l)
	return true
}

func (a *assembler) addComment(text []byte, l *line) {
	a.crash.analysis.commentLine = l.number
	if text = bytes.Trim(text, "' "); len(text) > 0 {
		a.target.Crash.Comments = append(a.target.Crash.Comments, model.Fact{Line: l.number, Name: "Comment", Value: string(text)})
	}
}

// globalFlags comes from !gflag or !peb.
//
//	Current NtGlobalFlag contents: 0x02000000
type globalFlags struct {
	Flags num `parser:"('Current' | 'New')? 'NtGlobalFlag' 'contents'? ':' @@"`
}

func (g *globalFlags) apply(a *assembler, l *line) bool {
	a.setGlobalFlags(g.Flags, l)
	return true
}

func (a *assembler) setGlobalFlags(flags num, l *line) {
	if flags.ok() {
		a.target.Crash.GlobalFlags, a.target.Crash.GlobalFlagsLine = model.Some(uint32(flags.hex(l))), l.number
	}
}
