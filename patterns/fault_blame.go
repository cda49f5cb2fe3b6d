package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

// maxFrameName keeps a template's name from filling the summary.
const maxFrameName = 90

// frameName spells a site for a sentence. A long one loses its module and its type arguments.
func frameName(site *model.Site) string {
	name := site.Name()
	if len(name) > maxFrameName && site.Function != "" {
		name = knowledge.SiteSignature(&model.Site{Function: site.Function})
	}
	return words.Shorten(name, maxFrameName)
}

// suspect is the frame that a crash is blamed on. Its site is nil when the log shows none.
type suspect struct {
	site *model.Site
	line model.Line
	// signature does not depend on the user's own modules, although site can.
	signature string
	// analysis is set when !analyze blames the same function, and so speaks of this one's source.
	analysis *model.Analysis
}

// suspectOf finds the frame that matters: on the stack, or else by !analyze's word, or
// else at the faulting instruction.
func (p *Pass) suspectOf(f *fault) *suspect {
	s := &suspect{}
	if !f.facts.Bystander {
		from := f.from
		if f.is(0x133) {
			from = p.beneathTheClock(f)
		}
		s = p.suspectOn(f.trace, from)
		if managed := p.managedSuspect(f, s); managed.site != nil {
			s = managed
		}
	}
	analysis := p.analysisOf(f)
	named := p.namedBy(analysis)
	usable := func(site *model.Site) bool {
		return site != nil && !site.Raw() && !p.frames.Is(site, knowledge.Plumbing) && !p.isAllocator(site)
	}
	namesVendor := named.site != nil && !knowledge.IsSystemModule(named.site.Module)
	switch {
	case s.site != nil && !(namesVendor && p.knowsBetter(f, s, named)):
	case namesVendor:
		s = named
	case f.facts.Bystander:
	case usable(f.site):
		s = &suspect{site: f.site, line: f.siteLine, signature: knowledge.SiteSignature(f.site)}
	case usable(symbolOf(analysis)) && (f.bugcheck == nil || named.site.Function != ""):
		s = named
	case f.site == nil:
		s = p.suspectAtAddress(f)
	}
	if s.site != nil && named.site != nil && sameModule(s.site, named.site) && s.site.Function == named.site.Function {
		s.analysis = analysis
	}
	if analysis != nil && analysis.Faulting != nil && s.site != nil && s.site.Source == "" && sameCode(s.site, analysis.Faulting) {
		s.site = analysis.Faulting
	}
	return s
}

// knowsBetter reports whether !analyze has found a driver by other means than the stack, which
// shows only the system. Driver Verifier's checks of a driver that is unloading are like that.
func (p *Pass) knowsBetter(f *fault, s, named *suspect) bool {
	return f.bugcheck != nil && f.trace != nil && !p.frames.IsThirdParty(s.site) &&
		!slices.ContainsFunc(f.trace.Stack.Sites, func(site *model.Site) bool { return sameModule(site, named.site) })
}

// suspectAtAddress places a faulting instruction that has no symbol by the list of modules.
func (p *Pass) suspectAtAddress(f *fault) *suspect {
	m := p.Target.ModuleAt(f.ip.Value)
	if m == nil || !f.ip.Known || knowledge.IsSystemModule(m.Name) {
		return &suspect{}
	}
	site := &model.Site{Module: m.Name, Offset: model.Some(uint64(f.ip.Value - m.Start))}
	return &suspect{site: site, line: m.Line, signature: knowledge.SiteSignature(site)}
}

var runtimeFrames = knowledge.Frames(strings.Join(runtimeModules, "!* ") + "!*")

// inGeneratedCode reports whether the work at frame from is that of .NET code for which
// the native stack has only an address.
func (p *Pass) inGeneratedCode(trace *model.Trace, from int) bool {
	if trace == nil || from < 0 || !p.frames.Has(trace.Stack, runtimeFrames) {
		return false
	}
	sites := trace.Stack.Sites[from:]
	i := slices.IndexFunc(sites, func(s *model.Site) bool { return !p.frames.Is(s, knowledge.Plumbing) })
	return i >= 0 && sites[i].Raw() && (trace.NamesOnly || sites[i].Offset.Value >= nullRegion)
}

// suspectOn blames a frame of the piece of work that frame from is part of.
func (p *Pass) suspectOn(trace *model.Trace, from int) *suspect {
	if trace == nil || from < 0 {
		return &suspect{}
	}
	stack := trace.Stack
	end := p.frames.Episode(stack, from)
	i := p.frames.CulpritWithin(stack, from, end)
	if i < 0 || p.isAllocator(stack.Sites[i]) || !p.frames.IsThirdParty(stack.Sites[i]) && p.inGeneratedCode(trace, from) {
		return &suspect{}
	}
	if own := p.ownFrame(stack, from, end); own >= 0 {
		i = own
	}
	return &suspect{site: stack.Sites[i], line: trace.FrameLine(i), signature: p.frames.SignatureWithin(stack, from, end)}
}

// isAllocator reports whether the site is in a heap. A stack that shows nothing else blames nobody.
func (p *Pass) isAllocator(site *model.Site) bool {
	return p.frames.Is(site, knowledge.HeapCalls) || p.frames.Is(site, knowledge.PoolCalls)
}

// managedSuspect looks at the managed stacks when the native one shows only the runtime's
// throw or generated code.
func (p *Pass) managedSuspect(f *fault, native *suspect) *suspect {
	if f.managed != nil {
		for _, trace := range []*model.Trace{f.managed.Root().Trace, f.managed.Trace} {
			if s := p.suspectOn(trace, 0); s.site != nil {
				return s
			}
		}
	}
	inManagedCode := f.managed != nil || isManagedCode(f.code) || f.code == codeStackOverflow || f.code == codeManagedFailFast || f.site != nil && f.site.Raw() ||
		p.inGeneratedCode(f.trace, f.from)
	if inManagedCode && (native.site == nil || !p.frames.IsThirdParty(native.site) || f.site != nil && f.site.Raw()) {
		return p.suspectOn(f.managedTrace(), 0)
	}
	return &suspect{}
}

func isManagedCode(code model.Code) bool {
	return code == codeManagedException || code == codeOldManaged
}

// managedTrace returns the crashed thread's !clrstack, or nil.
func (f *fault) managedTrace() *model.Trace {
	if t := f.thread(); t != nil {
		return t.Trace(model.ManagedTrace)
	}
	// dotnet-dump's prompt does not say which thread "pe" and "clrstack" are both about.
	if threads := f.stop.Threads; f.managed != nil && !f.managed.Asked && len(threads) == 1 {
		return threads[0].Trace(model.ManagedTrace)
	}
	return nil
}

// analysisOf returns the run of !analyze that is about the fault, or nil.
func (p *Pass) analysisOf(f *fault) *model.Analysis {
	analysis := p.Target.Crash.Analysis
	if analysis == nil || analysis.Line < f.stop.Line {
		return nil
	}
	if f.bugcheck != nil || f.exception != nil && f.exception.Event || f.trace != nil && f.trace == analysis.Trace {
		return analysis
	}
	return nil
}

// namedBy returns the frame or the module that !analyze blames. A module's site is not
// interned, so no question about frames may be asked of it.
func (p *Pass) namedBy(analysis *model.Analysis) *suspect {
	if site := symbolOf(analysis); site != nil {
		if p.frames.Is(site, knowledge.MadeUp) {
			return &suspect{}
		}
		field, _ := analysis.Field("SYMBOL_NAME")
		return &suspect{site: site, line: field.Line, signature: knowledge.SiteSignature(site)}
	}
	if field, ok := analysis.Field("MODULE_NAME", "IMAGE_NAME"); ok && field.Value != "" && !knowledge.IsMadeUpModule(field.Value) {
		return &suspect{site: &model.Site{Module: field.Value}, line: field.Line, signature: model.ModuleKey(field.Value)}
	}
	return &suspect{}
}

// otherOpinion says so when !analyze blames another module.
func (p *Pass) otherOpinion(f *fault, s *suspect) string {
	named := p.namedBy(p.analysisOf(f))
	if s.site == nil || named.site == nil || s.site.Module == "" || sameModule(s.site, named.site) {
		return ""
	}
	text := "!analyze blames " + frameName(named.site) + " instead"
	if knowledge.IsSystemModule(named.site.Module) && !knowledge.IsSystemModule(s.site.Module) {
		return text + ", which is the system's own code working for " + s.site.Module + "."
	}
	return text + "."
}

func sameModule(a, b *model.Site) bool { return model.ModuleKey(a.Module) == model.ModuleKey(b.Module) }

// sameCode reports whether two sites are one place, however each was printed.
func sameCode(a, b *model.Site) bool {
	return a == b || (a.Offset.Value == b.Offset.Value || a.Function != "" && (!a.Offset.Known || !b.Offset.Known)) && a.Function == b.Function && sameModule(a, b)
}

var raising = knowledge.Frames("RaiseException RtlRaiseException RtlRaiseStatus RtlReport* KeBugCheck* KiRaiseUserExceptionDispatcher NtWaitFor*")

// raises reports whether the site only delivers the news of a failure.
func (p *Pass) raises(s *model.Site) bool {
	return p.frames.Is(s, raising) || p.frames.Is(s, knowledge.GivingUp) || p.frames.Is(s, knowledge.CookieChecks) || p.frames.Is(s, knowledge.Breaks) ||
		p.frames.Is(s, knowledge.HeapFailure)
}

// place ends a summary with the frame.
func (s *suspect) place(summary string, victim bool) string {
	switch {
	case s.site == nil:
		return ""
	case victim:
		return ", found by " + frameName(s.site)
	case strings.Contains(summary, ": "):
		return ", in " + frameName(s.site)
	}
	return " in " + frameName(s.site)
}

func (s *suspect) subjects(f *fault) (subjects []Subject) {
	if f.touched.Known {
		subjects = append(subjects, Subject{Kind: AddressSubject, Address: f.touched.Value, Name: hexText(uint64(f.touched.Value))})
	}
	for _, site := range []*model.Site{s.site, f.site} {
		if site != nil && !site.Raw() && !f.facts.Bystander {
			subjects = append(subjects, frameSubject(site))
		}
	}
	return subjects
}

// blameSuspect adds what only !analyze may show: the source line and the version.
func (p *Pass) blameSuspect(s *suspect) *Blame {
	b := p.blame(s.site)
	if b == nil {
		return nil
	}
	if file, ok := s.analysis.Field("FAULTING_SOURCE_FILE", "FAULTING_SOURCE_LINE"); ok && b.Source == "" {
		number, _ := s.analysis.Field("FAULTING_SOURCE_LINE_NUMBER")
		if line, err := strconv.Atoi(number.Value); err == nil {
			b.Source, b.SourceLine = file.Value, line
		}
	}
	version, _ := s.analysis.Field("IMAGE_VERSION")
	b.Version = cmp.Or(b.Version, version.Value)
	return b
}

// victimNote explains why a frame is named but not blamed.
func victimNote(what string) string {
	return fmt.Sprintf("The stack shows who found the damage. Whatever wrote over the %s may have run long before.", what)
}

func symbolOf(analysis *model.Analysis) *model.Site {
	if analysis == nil {
		return nil
	}
	return analysis.Symbol
}
