package logtext

import (
	"slices"
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	const long = "Field : 0 Field : 0 Field : 0 Field : 0 Field : 0 Field : 0 Field : 0 "
	for _, c := range []struct {
		name, line, want string
		quotes           int
	}{
		{"indentation", " \t kd> k  ", "kd> k", 0},
		{"no-break spaces", "\u00a0\u00a0Image:\u00a0a.exe", "Image: a.exe", 0},
		{"multiplication sign", "nt!Wait+0×1d", "nt!Wait+0x1d", 0},
		{"curled quotes and dots", "“a” ‘b’ […]", `"a" 'b' [...]`, 0},
		{"entities", "0:000&gt; dt&nbsp;a&#8203;: &lt;x&gt;", "0:000> dt a: <x>", 0},
		{"an ampersand that is no entity", "f(int &lt, int &x);", "f(int &lt, int &x);", 0},
		{"tags", `<pre class="x">kd> <b>k</b></pre>`, "kd> k", 0},
		{"a template is no tag", "app!Pair<b>::Get<i>", "app!Pair<b>::Get<i>", 0},
		{"Markdown escapes", `ntdll!\_\_Start C:\\Windows\\a.dll`, `ntdll!__Start C:\Windows\a.dll`, 0},
		{"paths keep their backslashes", `D:\a\_work \\server\share`, `D:\a\_work \\server\share`, 0},
		{"bold", "0012f224 **app!Run+0x4**", "0012f224 app!Run+0x4", 0},
		{"stars that are not bold", "*** WARNING: main(char ** a, int ** b)", "*** WARNING: main(char ** a, int ** b)", 0},
		{"arrow", "OwningThread 1a2c   <----- look", "OwningThread 1a2c", 0},
		{"comment", "LockCount 3 // three waiters", "LockCount 3", 0},
		{"arrow in joined lines", "A : 1 <--- " + strings.Repeat(long, 3) + "B : 2", "A : 1 " + strings.Repeat(long, 3) + "B : 2", 0},
		{"quoting", "> > kd> k", "kd> k", 2},
		{"the current IRP location is no quote", ">[ 16, 2]   0 e1", ">[ 16, 2]   0 e1", 0},
		{"fence", "```text", "", 0},
		{"inline code", "`fffff800`01234567 nt!KiSwapContext+0x7a`", "fffff800`01234567 nt!KiSwapContext+0x7a", 0},
		{"fence and prompt", "```kd> !locks```", "kd> !locks", 0},
		{"time", "23:33:33  kd> k", "kd> k", 0},
		{"ISO time and colour", "2026-03-14T09:26:53.589Z \x1b[1;32mkd> k\x1b[0m", "kd> k", 0},
		{"a duration is no time stamp", "0:00:02.0143", "0:00:02.0143", 0},
		{"terminal title and bidi override", "a\x1b]0;title\ab\u202ec\x08", "abc", 0},
		{"Windows-1252", "C:\\Caf\xe9\\a.dll", `C:\Café\a.dll`, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			raw := []byte(c.line)
			if got, quotes := new(Cleaner).Clean(raw); string(got) != c.want || quotes != c.quotes {
				t.Errorf("got %q with %d quotes, want %q with %d", got, quotes, c.want, c.quotes)
			}
			if string(raw) != c.line {
				t.Errorf("the line itself became %q", raw)
			}
		})
	}
}

func TestLoggerPrefixIsLearnt(t *testing.T) {
	for _, log := range [][]string{
		{"kd> k", "ChildEBP RetAddr", "0012f224 22ec6772 app!Run+0x4", "0012f228 00000000 app!main+0x1"},
		{"Arguments:", "Arg1: 00000000", "Arg2: 00000002", "Arg3: 00000001", "Arg4: 8a21c3f0"},
	} {
		for _, prefix := range []string{"worker_1 | ", "2018-03-09 17:43:14,907: INFO: run(54): Output: "} {
			text := prefix + strings.Join(log, "\n"+prefix)
			if got := readAll(t, strings.NewReader(text)); strings.Join(got, "\n") != strings.Join(log, "\n") {
				t.Errorf("%q left %q", prefix, got)
			}
		}
	}
}

func TestConsoleWrappingIsUndone(t *testing.T) {
	const width = 80
	row := "00000000`0012f450 00000001`40004148 kiln!Oven::"
	log := []string{
		row + strings.Repeat("Heat", 9) + "+0x7e",
		row + strings.Repeat("x", width-len(row)), // whole, though it fills the width
		row + strings.Repeat("Load", 40) + "+0x1c",
		"0:000> q",
	}
	var wrapped []byte
	for _, line := range log {
		for part := range slices.Chunk([]byte(line), width) {
			wrapped = append(append(wrapped, part...), "\r\n"...)
		}
	}
	want := log[0] + "\n\n" + log[1] + "\n" + log[2] + "\n\n\n" + log[3] + "\n"
	if got := unwrap(wrapped); string(got) != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if got := unwrap([]byte(strings.Repeat(log[1]+"\n", 6) + log[3])); got != nil {
		t.Errorf("a table as wide as a console became:\n%s", got)
	}
}
