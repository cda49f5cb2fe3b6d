package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
)

// ExplainCodes says what each code is. hasPattern tells which patterns can be pointed to.
func ExplainCodes(w io.Writer, codes []knowledge.NamedCode, hasPattern func(id string) bool) error {
	var b strings.Builder
	for _, c := range codes {
		fmt.Fprintf(&b, "%s: %s\n", spellCode(c), c.Name)
		var lines []string
		if meaning := c.Meaning(); meaning.Text != "" {
			lines = words.Wrap(meaning.Text, 96)
		}
		if inner, ok := knowledge.Wrapped(c.Code); ok && c.Kind == knowledge.HResult {
			lines = append(lines, fmt.Sprintf("It wraps %s: %s.", spellCode(inner), inner.Name))
		}
		if id := c.Meaning().Pattern; hasPattern(id) {
			lines = append(lines, "See: dumpscan explain "+id)
		}
		for _, line := range lines {
			b.WriteString("  " + line + "\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// spellCode gives the code first in the base in which its kind is usually printed.
func spellCode(c knowledge.NamedCode) string {
	value := uint32(c.Code)
	switch {
	case c.Kind == knowledge.BugcheckCode:
		return fmt.Sprintf("bugcheck %#x", value)
	case c.Kind == knowledge.Win32Error:
		return fmt.Sprintf("Win32 error %d (%#[1]x)", value)
	case c.Kind == knowledge.FastFailCode:
		return fmt.Sprintf("fast-fail code %d (%#[1]x)", value)
	case int32(value) < 0:
		return fmt.Sprintf("%s %#08x (%[2]d, or %d)", c.Kind, value, int32(value))
	}
	return fmt.Sprintf("%s 0x%08x", c.Kind, value)
}
