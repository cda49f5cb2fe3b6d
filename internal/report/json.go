package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// schemaVersion changes only if a field must change its meaning. Fields are added freely.
const schemaVersion = 1

// JSON writes the report that scripts read.
func JSON(w io.Writer, run *Run, _ Options) error {
	return WriteJSON(w, struct {
		Schema int     `json:"schema"`
		Inputs []Input `json:"inputs"`
	}{schemaVersion, run.Inputs}, "  ")
}

// WriteJSON writes one value and a newline, in pure ASCII: PowerShell decodes a
// program's output in the console's code page, which would garble anything else.
func WriteJSON[T any](w io.Writer, value T, indent string) error {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out := make([]byte, 0, buf.Len())
	for _, r := range buf.String() {
		if r < utf8.RuneSelf-1 {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err := w.Write(out)
	return err
}
