package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// replace is the script command "replace FILE OLD NEW". NEW can hold Go's escapes.
func replace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	replacement, err := strconv.Unquote(`"` + args[2] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], replacement)), 0o666))
}

// wellformed is the script command "wellformed FILE...", for XML and JSON.
func wellformed(ts *testscript.TestScript, negated bool, files []string) {
	if negated || len(files) == 0 {
		ts.Fatalf("usage: wellformed FILE...")
	}
	for _, file := range files {
		unmarshal := json.Unmarshal
		if strings.HasSuffix(file, ".xml") {
			unmarshal = xml.Unmarshal
		}
		ts.Check(unmarshal([]byte(ts.ReadFile(file)), &struct{}{}))
	}
}
