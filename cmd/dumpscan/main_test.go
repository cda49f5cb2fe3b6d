package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dumpscan": main})
}

// TestScripts runs the command as its users do. In a script, $LOGS is testdata/logs,
// $VIEWS is testdata/views of this package,
// and "exits N ARGS..." runs dumpscan and checks its exit code.
func TestScripts(t *testing.T) {
	logs, err := filepath.Abs("../../testdata/logs")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("LOGS", logs)
			env.Setenv("VIEWS", filepath.Join(logs, "../../cmd/dumpscan/testdata/views"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exitsOf("dumpscan"), "replace": replace, "wellformed": wellformed},
	})
}

func exitsOf(program string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) { checkExit(ts, program, negated, args) }
}

func checkExit(ts *testscript.TestScript, program string, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: exits CODE ARGS...")
	}
	code := 0
	if err := ts.Exec(program, args[1:]...); err != nil {
		exit, ok := err.(interface{ ExitCode() int })
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("%s exited with %d, want %s", program, code, args[0])
	}
}
