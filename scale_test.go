package dumpscan_test

import (
	"bytes"
	"reflect"
	"runtime"
	"testing"

	"github.com/dumpscan/dumpscan/internal/loggen"
)

func TestCoreCountChangesNoFinding(t *testing.T) {
	log := generate(t, loggen.Server{Bytes: 4_000_000, Sites: 5000, Stacks: 500, Chain: 300}.Write)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := analyze(t, log)
	if len(want.Findings) == 0 || want.UnreadLines > 0 || want.Lines != bytes.Count(log, []byte("\n")) {
		t.Fatalf("%d findings, %d lines, %d not understood", len(want.Findings), want.Lines, want.UnreadLines)
	}
	for _, cores := range []int{2, 3, 8} {
		runtime.GOMAXPROCS(cores)
		if got := analyze(t, log); !reflect.DeepEqual(got.Result, want.Result) || !reflect.DeepEqual(got.Targets, want.Targets) {
			t.Errorf("%d cores give another report than one does", cores)
		}
	}
}
