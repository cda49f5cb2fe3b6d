package patterns

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// fromContexts finds the faults that only registers show.
func (x *faultFinder) fromContexts() {
	crash := &x.Target.Crash
	examined := 0
	for _, c := range crash.Contexts {
		if c.Source == model.FrameContext || c.Instruction == nil {
			continue
		}
		if f := x.known(func(f *fault) bool { return f.isAt(c) }); f != nil {
			if f.context == nil {
				f.takeContext(c)
			}
			continue
		}
		// The context of an exception that was judged harmless, or of a bugcheck's bystander.
		e := exceptionAt(crash, c)
		if crash.Bugcheck != nil || e != nil && e.Event && e.Code != codeBreakpoint || c.Stop != x.Target.LastStop() && c.Source == model.LiveContext && !isFastFail(c) {
			continue
		}
		if _, _, bad := x.badOperand(c); !bad && !isFastFail(c) || !x.hasRoom(c.Line) {
			continue
		}
		// Each is looked up among all the heap's blocks, whether or not it proves to be a crash.
		if examined++; examined > maxFaults {
			x.skip(c.Line)
			continue
		}
		f := &fault{stop: c.Stop, from: -1}
		if e != nil && !e.Event {
			f.takeException(e)
		}
		f.takeContext(c) // after the exception's own, which may have no instruction
		if x.showsCrash(f) {
			x.findTrace(f)
			x.add(f)
		}
	}
}

const fromMemory = "It comes from a record in memory, so it may have been handled long ago."

// fromRecords takes the exception records that someone looked up. One explains a stack
// that shows only its dispatch.
func (x *faultFinder) fromRecords() {
	for _, e := range x.Target.Crash.Exceptions {
		if e.Event || knowledge.StatusName(e.Code) == "" || x.known(func(f *fault) bool { return f.exception == e }) != nil {
			continue
		}
		f := x.known(func(f *fault) bool {
			return f.exception == nil && f.bugcheck == nil && f.stop == e.Stop && f.dispatch != nil && (f.site == nil || e.Site != nil && sameCode(f.site, e.Site))
		})
		if f != nil {
			f.takeException(e)
		} else if e.Code>>28 == 0xc && e.Site != nil && x.Target.Crash.Bugcheck == nil && x.hasRoom(e.Line) {
			f = &fault{stop: e.Stop, doubt: fromMemory}
			f.takeException(e)
			x.findTrace(f)
			x.add(f)
		}
	}
}

func (f *fault) isAt(c *model.Context) bool {
	return f.stop == c.Stop && (f.context == c || f.ip == c.IP() || f.site != nil && c.Site != nil && sameCode(f.site, c.Site))
}

func exceptionAt(crash *model.Crash, c *model.Context) *model.Exception {
	for _, e := range slices.Backward(crash.Exceptions[max(0, len(crash.Exceptions)-maxFaults):]) {
		if e.Stop == c.Stop && (e.Context == c || e.Address == c.IP()) {
			return e
		}
	}
	return nil
}

func isFastFail(c *model.Context) bool {
	i := c.Instruction
	return i != nil && (i.Mnemonic == "int" && i.Operands == "29h" || i.Mnemonic == "brk" && strings.EqualFold(i.Operands, "#0xF003"))
}

// showsCrash judges a fast fail or a bad operand that no exception line explains. "????"
// alone may mean only that the dump lacks the page.
func (x *faultFinder) showsCrash(f *fault) bool {
	c := f.context
	address, _, _ := x.badOperand(c)
	if c.Source == model.RecordContext || c.Source == model.TrapContext {
		f.doubt = fromMemory
	}
	switch {
	case isFastFail(c):
		return true
	case c.Instruction.Mnemonic == "???":
		// Any junk that is given to .cxr or .trap has no code at its instruction pointer.
		return c.Source == model.ExceptionContext && f.exception == nil && x.Target.Crash.Exceptions == nil || c.Site != nil && c.Site.Unloaded
	case address < nullRegion, f.exception != nil:
		return true
	}
	f.touched = model.Some(address)
	if x.freedMemory(f) != nil || x.overrunBlock(f) != nil {
		return true
	}
	f.doubt = cmp.Or(f.doubt, "The log shows no exception record, and a small dump prints \"????\" for any page that it lacks.")
	return c.Source == model.ExceptionContext && x.Target.Crash.Exceptions == nil
}

// badOperand returns the address that the instruction cannot reach, if the debugger shows one.
func (x *faultFinder) badOperand(c *model.Context) (model.Address, model.Access, bool) {
	i := c.Instruction
	switch {
	case i.Mnemonic == "???":
		return i.Address, model.ExecuteAccess, true
	case !i.Unreadable, i.Mnemonic == "lea", i.Mnemonic == "nop", strings.HasPrefix(i.Mnemonic, "prefetch"):
		return 0, "", false
	case c.Source == model.TrapContext && slices.ContainsFunc(addressRegisters(i), isLostInTrapFrame):
		return 0, "", false
	}
	first, _, _ := strings.Cut(i.Operands, ",")
	if strings.Contains(first, "[") && !slices.Contains([]string{"cmp", "test", "push", "call", "jmp", "div", "idiv", "mul", "imul", "bt", "fld", "fild", "rep", "repe", "repne"}, i.Mnemonic) {
		return i.Memory.Value, model.WriteAccess, true
	}
	if strings.HasPrefix(i.Mnemonic, "rep") {
		return i.Memory.Value, "", true
	}
	return i.Memory.Value, model.ReadAccess, true
}

func isLostInTrapFrame(register string) bool {
	return slices.Contains([]string{"rbx", "rsi", "rdi", "r12", "r13", "r14", "r15"}, register)
}

// addressRegisters returns the words inside the brackets of an instruction's memory operand.
func addressRegisters(i *model.Instruction) []string {
	_, inside, _ := strings.Cut(i.Operands, "[")
	inside, _, _ = strings.Cut(inside, "]")
	return strings.FieldsFunc(inside, func(r rune) bool { return strings.ContainsRune("+-*,# ", r) })
}

// readInstruction takes from the registers what no record has given.
func (x *faultFinder) readInstruction(f *fault) {
	c := f.context
	if c == nil || c.Instruction == nil {
		return
	}
	if r, ok := c.Register("rcx", "ecx", "x0"); isFastFail(c) && ok && !f.fastFail.Known {
		f.fastFail = model.Some(r.Value)
	}
	// A fault in a window procedure gets another code on its way out through the kernel.
	const inCallback = 0xc000041d
	if f.code != codeAccessViolation && f.code != inCallback && (f.code != 0 || f.bugcheck != nil || f.exception != nil && f.exception.Signal != "SIGSEGV") {
		return
	}
	// The processor reports -1 for any address that is not canonical.
	hidden := f.touched.Value == ^model.Address(0)
	if address, access, bad := x.badOperand(c); bad && (f.touchedLine == 0 || hidden) {
		f.access, f.touched, f.touchedLine = access, model.Some(address), c.Instruction.Line
	} else if bad && f.access == "" {
		f.access = access
	} else if address, access, ok := loadOrStore(c); ok && !f.touched.Known && f.code == codeAccessViolation {
		f.access, f.touched, f.touchedLine = access, model.Some(address), c.Instruction.Line
	}
}

// loadOrStore works out the address of an ARM64 "[base]" or "[base,#offset]", which the
// debugger does not print. A trap frame lacks too many registers for that.
func loadOrStore(c *model.Context) (model.Address, model.Access, bool) {
	i := c.Instruction
	access := map[string]model.Access{"ld": model.ReadAccess, "st": model.WriteAccess}[i.Mnemonic[:min(2, len(i.Mnemonic))]]
	parts := addressRegisters(i)
	if access == "" || len(parts) == 0 || len(parts) > 2 || c.Source == model.TrapContext || strings.Contains(i.Operands, "#-") {
		return 0, "", false
	}
	base, ok := c.Register(parts[0])
	offset, err := strconv.ParseUint(append(parts, "0")[1], 0, 64)
	return model.Address(base.Value + offset), access, ok && err == nil && parts[0][0] == 'x'
}
