package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestInvestigateDocs checks that each example of the page shows what its command prints.
func TestInvestigateDocs(t *testing.T) {
	const path = "docs/investigate.md"
	t.Chdir("../..")
	page := readText(t, path)
	examples := regexp.MustCompile("(?s)```console\n\\$ dumpscan ([^\n]*)\n.*?```")
	current := examples.ReplaceAllStringFunc(page, func(block string) string {
		args := examples.FindStringSubmatch(block)[1]
		var out strings.Builder
		root := newRootCommand()
		root.SetArgs(append(strings.Fields(args), "--color", "never"))
		root.SetOut(&out)
		if err := root.Execute(); err != nil {
			t.Errorf("%s: %v", args, err)
		}
		return "```console\n$ dumpscan " + args + "\n" + out.String() + "```"
	})
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(current), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if current != page || !examples.MatchString(page) {
		t.Errorf("%s is stale; UPDATE=1 go test rewrites it", path)
	}
}
