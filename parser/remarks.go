package parser

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// dropRemark tries the line without what an author wrote after it: words with no
// address among them, set off by a mark or a wide gap.
func (a *assembler) dropRemark(l *line) bool {
	const mostTries = 3
	if !l.shape.technical || len(l.text) > maxFragment {
		return false
	}
	text, tries := l.text, 0
	for i := lastAddressEnd(text); i+1 < len(text) && tries < mostTries; i++ {
		if chars[text[i]] != isBlank || chars[text[i+1]] == isBlank {
			continue
		}
		if rest := text[i+1:]; opensRemark(rest) || rest[0] >= 'a' && chars[text[i-1]] == isBlank {
			if tries++; a.reread(bytes.TrimSpace(text[:i]), l.number) {
				return true
			}
		}
	}
	return false
}

// opensRemark leaves out the marks with which the first half of a wrapped line can end.
func opensRemark(text []byte) bool {
	return text[0] >= utf8.RuneSelf || text[0] == '(' && text[len(text)-1] == ')' ||
		slices.ContainsFunc([]string{"--", "->", "==", "=>", "<<", "<=", "**", ";", "#"}, func(mark string) bool { return bytes.HasPrefix(text, []byte(mark)) })
}

// lastAddressEnd returns where the last run of digits that is as long as an address ends, or 1.
func lastAddressEnd(text []byte) int {
	last := 1
	for i := 0; i < len(text); i++ {
		end := skipHex(text, i)
		if end-i >= wideDigits {
			last = end
		}
		i = end
	}
	return last
}
