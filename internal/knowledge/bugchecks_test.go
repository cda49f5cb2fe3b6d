package knowledge

import (
	"testing"

	"github.com/dumpscan/dumpscan/model"
)

func TestFirstArgumentChoosesTheOthers(t *testing.T) {
	for kind, want := range map[uint64]struct {
		role  ArgRole
		value uint64
	}{3: {ArgIRP, 0x400}, 4: {ArgThread, 0x300}} {
		b := &model.Bugcheck{Code: 0x9f}
		for i, arg := range []uint64{kind, 0x200, 0x300, 0x400} {
			b.Args[i] = model.Some(arg)
		}
		if got, _ := DescribeBugcheck(b).Arg(b, want.role); got != model.Some(want.value) {
			t.Errorf("0x9f with %d: the %s is %+v, want %#x", kind, want.role, got, want.value)
		}
	}
}

func TestEveryDescribedBugcheckIsNamedAndHasFourArgumentsAtMost(t *testing.T) {
	codes := []model.Code{0xc000021a, 0xdeaddead}
	for code := range model.Code(0x200) {
		codes = append(codes, code)
	}
	for _, code := range codes {
		row := bugcheckRowOf(code)
		if row.meaning != "" && BugcheckName(code) == "" {
			t.Errorf("%s is described, but has no name", code)
		}
		// Too many roles would panic.
		DescribeBugcheck(&model.Bugcheck{Code: code})
		for kind := range row.kinds {
			if DescribeBugcheck(&model.Bugcheck{Code: code, Args: [4]model.Optional[uint64]{model.Some(kind)}}).Kind == "" {
				t.Errorf("%s with %#x has no description", code, kind)
			}
		}
	}
}

func TestBugcheckAccess(t *testing.T) {
	for _, c := range []struct {
		code  model.Code
		value uint64
		want  model.Access
	}{
		{0xa, 0, model.ReadAccess}, {0xa, 1, model.WriteAccess}, {0xa, 8, model.ExecuteAccess},
		{0xd1, 2, model.ExecuteAccess}, {0x50, 2, model.WriteAccess}, {0x50, 0x11, model.ExecuteAccess},
	} {
		if got := BugcheckAccess(c.code, c.value); got != c.want {
			t.Errorf("%s with %#x is %s, want %s", c.code, c.value, got, c.want)
		}
	}
}
