package parser

import (
	"slices"

	"github.com/dumpscan/dumpscan/model"
)

// crashState follows the output that describes a crash.
type crashState struct {
	exception exceptionState
	context   contextState
	bugcheck  bugcheckState
	analysis  analysisState

	managed   *model.ManagedException
	nested    bool
	heapError *model.HeapError
	heapBlock *model.HeapBlock
	verifier  *model.VerifierStop
}

// faultBlock is an event, a record or a register display. It is loose because a live
// program's own output lands all around them.
var faultBlock = &block{name: "exception", loose: true}

func crashGrammars() []*grammar {
	return slices.Concat(exceptionGrammars(), contextGrammars(), bugcheckGrammars(), analysisGrammars(), managedExceptionGrammars(), damageGrammars())
}

// enterFault starts a record or a register display, which can be part of !analyze.
func (a *assembler) enterFault() {
	if a.in(analysisBlock) {
		a.endStack()
	} else {
		a.enter(faultBlock)
	}
}

// inFault reports whether a line of a record or a register display can stand here.
func (a *assembler) inFault() bool { return a.in(faultBlock) || a.in(analysisBlock) }

// expectRecorded says that a past stack may follow, and where to put it.
func (a *assembler) expectRecorded(trace **model.Trace) {
	a.expectStack(model.RecordedTrace)
	a.stack.then = func(t *model.Trace) { *trace = t }
}

func (s slot) code(l *line) model.Code { return model.Code(s.hex(l)) }
