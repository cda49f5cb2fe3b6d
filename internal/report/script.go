package report

import (
	"io"

	"github.com/dumpscan/dumpscan/internal/script"
)

// ScriptJSON writes a debugger script for a program that drives the debugger itself.
func ScriptJSON(w io.Writer, s *script.Script) error {
	return WriteJSON(w, struct {
		Schema int `json:"schema"`
		*script.Script
	}{schemaVersion, s}, "  ")
}
