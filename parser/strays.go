package parser

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/dumpscan/dumpscan/model"
)

const (
	// maxUnreadListed bounds the list of lines not understood. They are all counted.
	maxUnreadListed = 1000
	// maxFragments is into how many lines one line can be wrapped.
	maxFragments = 3
	// maxFragment is longer than any line that a terminal or mail program wraps.
	maxFragment = 512
	// maxGap is how many strange lines in a row a block survives. With !sym noisy,
	// thirty can stand between two frames.
	maxGap = 64
	// maxRereadDepth stops a line such as "kd> kd> kd> ..." from taking quadratic time.
	maxRereadDepth = 3
)

// strays deals with the lines that no grammar takes as they stand: it mends those
// that were wrapped, interrupted or run together, and counts the rest.
type strays struct {
	// fragments holds the latest stray lines, which the next may complete.
	fragments []fragment
	// interrupted is the start of a line that the debugger broke into with a warning, or nil.
	interrupted *fragment
	// doubtful holds the strays since the last line taken, if that was in a strict block.
	doubtful []doubtfulLine
	// excused is how many more strays may be the rest of the symbol loader's message.
	excused int
	depth   int
}

type fragment struct {
	text   []byte
	number model.Line
}

type doubtfulLine struct {
	number    model.Line
	technical bool
}

func (a *assembler) stray(l *line) {
	s := &a.strays
	if s.excused > 0 {
		s.excused--
		return
	}
	strict := a.block != nil && !a.block.loose
	if a.rejoin(l) || a.continueFrame(l) || a.splitRunOn(l) || (strict || l.shape.startsRecord) && a.dropRemark(l) {
		return
	}
	if strict {
		s.doubtful = append(s.doubtful, doubtfulLine{l.number, l.shape.technical})
	}
	if len(l.text) > maxFragment || !strict && !(l.shape.startsRecord && l.shape.technical) {
		s.fragments = s.fragments[:0]
	} else {
		s.hold(l.text, l.number)
	}
	if a.gap++; a.gap == maxGap && strict {
		s.doubtful = s.doubtful[:0] // the block had ended: this is other output, or prose
		a.leave()
	}
}

func (s *strays) hold(text []byte, number model.Line) {
	if len(s.fragments) == maxFragments-1 {
		s.fragments = slices.Delete(s.fragments, 0, 1)
	}
	s.fragments = append(s.fragments, fragment{bytes.Clone(text), number})
}

// rejoin tries the line as the end of one that was wrapped, at a blank or inside a word.
func (a *assembler) rejoin(l *line) bool {
	held, doubtful := a.strays.fragments, a.strays.doubtful
	for first := len(held) - 1; first >= 0; first-- {
		// If the join works, the fragments were understood after all.
		a.strays.doubtful = doubtful[:max(0, len(doubtful)-(len(held)-first))]
		for _, glue := range []string{" ", ""} {
			var joined []byte
			for _, f := range held[first:] {
				joined = append(append(joined, f.text...), glue...)
			}
			if a.reread(append(joined, l.text...), held[first].number) {
				a.strays.fragments = a.strays.fragments[:0]
				return true
			}
		}
	}
	a.strays.doubtful = doubtful
	return false
}

// interrupt keeps the start of a line that the debugger broke into with a warning.
func (a *assembler) interrupt(start []byte, number model.Line) {
	a.strays.fragments, a.strays.interrupted = a.strays.fragments[:0], &fragment{bytes.Clone(start), number}
}

// resumeInterrupted completes the interrupted line, once the warnings are over.
func (a *assembler) resumeInterrupted(l *line) bool {
	if slices.ContainsFunc(l.shape.readings, func(r typedReading) bool { return r.role == roleChatter }) && l.text[0] > '9' || l.text[0] == '*' {
		return false
	}
	if a.strays.excused > 0 && l.shape.readings == nil && !startsWithSite(l) {
		return false
	}
	start := a.strays.interrupted
	a.strays.fragments, a.strays.interrupted = a.strays.fragments[:0], nil
	// The rest of a line starts with a name. A row or a prompt is a line of its own.
	if kind, _ := scanToken(l.text, 0); kind > classWide0x && !isPrompt(l) && a.reread(slices.Concat(start.text, []byte(" "), l.text), start.number) {
		return true
	}
	a.reread(start.text, start.number)
	return false
}

func startsWithSite(l *line) bool {
	kind, _ := scanToken(l.text, 0)
	return kind == classSymbol
}

// seams matches where a line starts, in text whose line ends were lost.
var seams = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\s(?:(?:\d+: ?)?l?kd>|\d+:\d{3}>|(?:PROCESS|THREAD) [0-9a-f]{8}|SessionId:|DirBase:|` +
		`Owning Process|Attached Process|Wait Start TickCount|Context Switch Count|Waiting for reply|Not impersonating|` +
		`(?:DeviceMap|UserTime|KernelTime|DeepFreeze|FreezeCount)\b|Image: |[A-Z]\w+ +: )`)
})

// splitRunOn applies the parts of a line that holds several.
func (a *assembler) splitRunOn(l *line) bool {
	const shortest = 120
	if len(l.text) < shortest || !l.shape.startsRecord || !l.shape.technical {
		return false
	}
	cuts := seams().FindAllIndex(l.text, -1)
	if len(cuts) < 2 || !a.reread(l.text[:cuts[0][0]], l.number) {
		return false
	}
	for i, cut := range cuts {
		end := len(l.text)
		if i+1 < len(cuts) {
			end = cuts[i+1][0]
		}
		a.reread(bytes.TrimSpace(l.text[cut[0]:end]), l.number)
	}
	return true
}

// settleStrays decides which of the strays since the last line taken were not
// understood. Those with the block on both sides were inside it. After a block's
// last line, words alone are more likely someone's remarks.
func (a *assembler) settleStrays(inside bool) {
	s := &a.strays
	for _, stray := range s.doubtful {
		if !inside && !stray.technical {
			break
		}
		if a.log.UnreadCount++; len(a.log.Unread) < maxUnreadListed {
			a.log.Unread = append(a.log.Unread, stray.number)
		}
	}
	a.gap, s.doubtful, s.fragments = 0, s.doubtful[:0], s.fragments[:0]
}
