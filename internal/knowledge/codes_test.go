package knowledge

import (
	"testing"

	"github.com/dumpscan/dumpscan/model"
)

func TestCodeNames(t *testing.T) {
	fastFail := func(c model.Code) string { return FastFailName(uint64(c)) }
	for _, c := range []struct {
		name func(model.Code) string
		code model.Code
		want string
	}{
		{StatusName, 0, "STATUS_SUCCESS"},
		{StatusName, 0xc0000005, "STATUS_ACCESS_VIOLATION"},
		{StatusName, 0x80000003, "STATUS_BREAKPOINT"},
		{StatusName, 0xe06d7363, "CPP_EH_EXCEPTION"},
		{StatusName, 0x80070005, "E_ACCESSDENIED"},
		{StatusName, 0x80070002, "HRESULT_FROM_WIN32(ERROR_FILE_NOT_FOUND)"},
		{StatusName, 0xd0000022, "HRESULT_FROM_NT(STATUS_ACCESS_DENIED)"},
		{StatusName, 0x80131506, "COR_E_EXECUTIONENGINE"},
		{StatusName, 0x80131623, "COR_E_FAILFAST"},
		{StatusName, 0x6ba, "RPC_S_SERVER_UNAVAILABLE"},
		{StatusName, 0x80040000, "OLE_E_OLEVERB"},
		{StatusName, 0x80070000, ""},
		{StatusName, 0xe1234567, ""},
		{HResult.Name, 0, "S_OK"},
		{BugcheckName, 0xa, "IRQL_NOT_LESS_OR_EQUAL"},
		{BugcheckName, 0x9f, "DRIVER_POWER_STATE_FAILURE"},
		{BugcheckName, 0x133, "DPC_WATCHDOG_VIOLATION"},
		{BugcheckName, 0x1000007e, "SYSTEM_THREAD_EXCEPTION_NOT_HANDLED_M"},
		{BugcheckName, 0x100000d1, "DRIVER_IRQL_NOT_LESS_OR_EQUAL"},
		{BugcheckName, 0xdeaddead, "MANUALLY_INITIATED_CRASH1"},
		{BugcheckName, 0x7777, ""},
		{fastFail, 7, "FAST_FAIL_FATAL_APP_EXIT"},
		{fastFail, 29, "FAST_FAIL_INVALID_BALANCED_TREE"},
		{fastFail, 57, "FAST_FAIL_CONTROL_INVALID_RETURN_ADDRESS"},
		{fastFail, 15, ""},
	} {
		if got := c.name(c.code); got != c.want {
			t.Errorf("%s is named %q, want %q", c.code, got, c.want)
		}
	}
	if got := FastFailName(1<<32 | 7); got != "" {
		t.Errorf("a 64-bit value is named %q", got)
	}
}
