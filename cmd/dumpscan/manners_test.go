package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dumpscan/dumpscan/internal/inputs"
)

const stuckLog = "../../testdata/logs/sessions/stuck-logon.log"

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDroppedLogIsDiagnosedAndTheWindowWaits(t *testing.T) {
	result, keyboard := filepath.Join(t.TempDir(), "result"), strings.NewReader("\r\n")
	if code := runInOwnWindow([]string{stuckLog, "-o", result}, keyboard); code != exitFindings || keyboard.Len() > 0 {
		t.Errorf("exit code %d, with %d keys unread", code, keyboard.Len())
	}
	if text := readText(t, result); !strings.Contains(text, "incomplete-session") {
		t.Errorf("the report is:\n%s", text)
	}
}

func TestProgressShowsLogsAndShare(t *testing.T) {
	var p progress
	p.read(250)
	p.fileDone()
	screen, terminal := io.Pipe()
	erase := p.draw(terminal, []inputs.File{{Size: 250}, {Size: 750}}, 0, time.Millisecond)
	for frames := bufio.NewReader(screen); ; {
		if frame, _ := frames.ReadString('\r'); strings.Contains(frame, "1 of 2 logs") && strings.Contains(frame, "25%") {
			break
		}
	}
	go func() {
		erase()
		terminal.Close()
	}()
	rest, _ := io.ReadAll(screen)
	if frames := strings.Split(strings.TrimSuffix(string(rest), "\r"), "\r"); strings.TrimSpace(frames[len(frames)-1]) != "" {
		t.Errorf("the bar was left on the screen: %q", rest)
	}
}
