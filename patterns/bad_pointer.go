package patterns

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

var nullPointer = Detector{
	ID:        "null-pointer",
	Title:     "Code used a NULL pointer",
	Catalogue: "NULL Pointer",
	Explanation: `An instruction read, wrote or jumped to an address in the first 64 KB, which are never mapped. An address
above zero is the offset of a field from the NULL pointer. It is read from the exception record or the bugcheck, or
else from the current instruction or a top frame of 0x0, so !analyze is not needed.`,
	LookAlikes: `Every stack ends with a return address of 0, and kc prints 0x0 for any frame outside a module. A manual dump
has an exception address of 0. An x64 trap frame zeroes rbx, rsi, rdi and r12 to r15, so an operand made from them is ignored.
A first-chance fault that the program survived is not a crash.`,
	Severity: Error,
	Run:      eachFault(judgeNullPointer),
}

var invalidPointer = Detector{
	ID:        "invalid-pointer",
	Title:     "Code used an invalid pointer",
	Catalogue: "Invalid Pointer",
	Explanation: `An instruction read, wrote or jumped to an address that is not mapped, or not for that use; in the kernel,
also one that is paged out while the IRQL is raised. The value often tells where it came from: text written over a
pointer, memory that was never initialised, or the page after a buffer.`,
	LookAlikes: `"????" with no exception says only that the dump lacks that page. A fault in freed memory or in an unloaded
module is reported as that, and NotMyFault's is deliberate.`,
	Severity: Error,
	Run:      eachFault(judgeInvalidPointer),
}

// attempt is "write to 0x10".
func (f *fault) attempt() string {
	verb := map[model.Access]string{model.ReadAccess: "read of", model.WriteAccess: "write to", model.ExecuteAccess: "jump to"}[f.access]
	return cmp.Or(verb, "access to") + " " + hexText(uint64(f.touched.Value))
}

func judgeNullPointer(p *Pass, f *fault) {
	if !f.touched.Known || f.touched.Value >= nullRegion {
		return
	}
	v := verdict{Finding: Finding{Summary: "NULL pointer: " + f.attempt(), Evidence: cite(f.touchedLine)}}
	if f.access == model.ExecuteAccess {
		v.Details, v.Next = []string{"The frame that is blamed called through a NULL function pointer."}, []Command{"dps @$csp L1"}
	} else if i := f.instruction(); i != nil {
		for _, r := range f.pointers()[1:] {
			if r.Value == 0 && (f.context.Source != model.TrapContext || !isLostInTrapFrame(r.Name)) {
				v.Details, v.Evidence = []string{fmt.Sprintf("%s is 0 in: %s %s", r.Name, i.Mnemonic, i.Operands)}, append(v.Evidence, cite(i.Line)...)
				break
			}
		}
	}
	p.reportFault(f, v)
}

var uninitialisedFills = []fill{
	{0xbaadf00d, "heap memory"}, {0xcdcdcdcd, "heap memory"}, {0xc0c0c0c0, "heap memory"}, {0xe0e0e0e0, "heap memory"}, {0xcccccccc, "a local variable"},
}

func judgeInvalidPointer(p *Pass, f *fault) {
	if !f.touched.Known || f.touched.Value < nullRegion || f.is(0xc5, 0xcd, 0xd6) || f.leadIs("use-after-free", "unloaded-module", "stack-overflow") {
		return
	}
	v := verdict{Finding: Finding{Summary: "Invalid pointer: " + f.attempt(), Evidence: cite(f.touchedLine), Details: []string{p.explainPointer(f)}}}
	if irql, _ := f.arg(knowledge.ArgIRQL); irql.Known {
		v.Summary = fmt.Sprintf("Invalid or paged-out memory: %s at IRQL %d", f.attempt(), irql.Value)
	}
	switch top := f.touched.Value >> 48; {
	case top != 0 && top != 0xffff, f.touched.Value == ^model.Address(0):
		// No page can have such an address, so there is nothing to look up.
	case p.Target.Mode == model.KernelMode:
		v.Next = []Command{Commandf("!pte %s", f.touched.Value), Commandf("!pool %s", f.touched.Value)}
	default:
		v.Next = []Command{Commandf("!address %s", f.touched.Value)}
	}
	p.reportFault(f, v)
}

func (f *fault) leadIs(patterns ...string) bool {
	return f.lead != nil && slices.Contains(patterns, f.lead.Pattern)
}

// explainPointer says what the bad value looks like, if anything.
func (p *Pass) explainPointer(f *fault) string {
	const page = 0x1000
	for _, r := range f.pointers() {
		if fill, ok := fillNear(model.Address(r.Value), uninitialisedFills); ok {
			return fmt.Sprintf("%s comes from %x, which marks %s that was never initialised.", r.Name, fill.value, fill.what)
		}
		if text := asText(model.Address(r.Value)); text != "" {
			return fmt.Sprintf("%s spells \"%s\", so text was probably written over the pointer.", r.Name, text)
		}
	}
	switch at := f.touched.Value; {
	case at == ^model.Address(0):
		return "The processor reports -1 for any address that is not canonical. The real one is in the registers."
	case at > ^model.Address(nullRegion), p.Target.Arch == model.X86 && at >= 1<<32-nullRegion:
		return "The address is just below zero: a NULL pointer less an offset, or an error value used as a pointer."
	case at%page == 0 && f.access != model.ExecuteAccess:
		return "The address starts a page, as when a copy or a loop runs off the end of a buffer."
	}
	return ""
}

// asText returns the letters and digits that fill a whole pointer, in ASCII or UTF-16, or "".
func asText(address model.Address) string {
	raw := binary.LittleEndian.AppendUint64(nil, uint64(address))
	if address>>32 == 0 {
		raw = raw[:4]
	} else if address&0xff00ff00ff00ff00 == 0 {
		raw = []byte{raw[0], raw[2], raw[4], raw[6]}
	}
	text := string(raw)
	if strings.ContainsFunc(text, func(r rune) bool {
		return r != ' ' && r != '.' && !('0' <= r && r <= '9') && !('a' <= r|0x20 && r|0x20 <= 'z')
	}) {
		return ""
	}
	return text
}
