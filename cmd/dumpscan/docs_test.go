package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// printed returns what a command line writes to standard output.
func printed(t *testing.T, args string) string {
	t.Helper()
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(strings.Fields(args))
	root.SetOut(&out)
	if err := root.Execute(); err != nil {
		if exit, ok := errors.AsType[*exitError](err); !ok || exit.code != exitFindings {
			t.Errorf("%s: %v", args, err)
		}
	}
	return out.String()
}

func checkPage(t *testing.T, path, current string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(current), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if current != readText(t, path) {
		t.Errorf("%s is stale; UPDATE=1 go test rewrites it", path)
	}
}

func TestDocsShowWhatCommandsPrint(t *testing.T) {
	t.Chdir("../..")
	examples := regexp.MustCompile("(?s)(```console\n\\$ (?:go run ./cmd/)?dumpscan ([^\n]*)\n).*?```")
	for _, path := range []string{"README.md", "docs/investigate.md"} {
		page := readText(t, path)
		if !examples.MatchString(page) {
			t.Errorf("%s has no example", path)
		}
		checkPage(t, path, examples.ReplaceAllStringFunc(page, func(block string) string {
			parts := examples.FindStringSubmatch(block)
			return parts[1] + printed(t, parts[2]+" --color never") + "```"
		}))
	}
}

func TestPatternsPageIsCurrent(t *testing.T) {
	checkPage(t, "../../docs/patterns.md", printed(t, "patterns --format markdown"))
}

func TestDocsLinkToFilesThatExist(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(readText(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
