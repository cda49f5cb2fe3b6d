package knowledge

import (
	"bytes"
	"cmp"
	"compress/gzip"
	_ "embed"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dumpscan/dumpscan/model"
)

//go:generate go run ./gencodes

//go:embed codes.txt.gz
var packedCodes []byte

// CodeKind is one of the numberings that Windows has for what went wrong.
type CodeKind string

// The kinds, spelt as in the table.
const (
	ExceptionCode CodeKind = "exception"
	NTStatus      CodeKind = "NTSTATUS"
	HResult       CodeKind = "HRESULT"
	Win32Error    CodeKind = "Win32"
	BugcheckCode  CodeKind = "bugcheck"
	FastFailCode  CodeKind = "fast-fail"
)

// NamedCode is a code in one numbering.
type NamedCode struct {
	Kind CodeKind
	Code model.Code
	Name string
}

// codeTable is sorted by kind and code. It is unpacked on first use, which most runs never reach.
var codeTable = sync.OnceValue(func() []NamedCode {
	r, err := gzip.NewReader(bytes.NewReader(packedCodes))
	if err != nil {
		panic(err) // the embedded table is damaged
	}
	var text strings.Builder
	if _, err := io.Copy(&text, r); err != nil {
		panic(err)
	}
	table := make([]NamedCode, 0, strings.Count(text.String(), "\n"))
	for line := range strings.Lines(text.String()) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		digits, name, _ := strings.Cut(rest, " ")
		code, _ := strconv.ParseUint(digits, 16, 32)
		table = append(table, NamedCode{CodeKind(kind), model.Code(code), name})
	}
	return table
})

func (k CodeKind) listed(code model.Code) string {
	table := codeTable()
	i, found := slices.BinarySearchFunc(table, code, func(row NamedCode, code model.Code) int {
		return cmp.Or(cmp.Compare(row.Kind, k), cmp.Compare(row.Code, code))
	})
	if !found {
		return ""
	}
	return table[i].Name
}

// Name returns the code's name in this numbering, or "".
func (k CodeKind) Name(code model.Code) string {
	name := k.listed(code)
	if inner, ok := Wrapped(code); ok && name == "" && k == HResult {
		if inner.Kind == NTStatus {
			return "HRESULT_FROM_NT(" + inner.Name + ")"
		}
		return "HRESULT_FROM_WIN32(" + inner.Name + ")"
	}
	return name
}

// Wrapped returns the Win32 error inside an HRESULT 8007xxxx, or the NTSTATUS inside one
// that has bit 10000000 set.
func Wrapped(hresult model.Code) (NamedCode, bool) {
	const facilityNT, failure = 0x10000000, 0x80000000
	var inner NamedCode
	switch {
	case hresult>>16 == 0x8007 && hresult&0xffff != 0:
		inner = NamedCode{Kind: Win32Error, Code: hresult & 0xffff}
	case hresult&facilityNT != 0 && hresult&failure != 0:
		inner = NamedCode{Kind: NTStatus, Code: hresult &^ facilityNT}
	default:
		return inner, false
	}
	inner.Name = inner.Kind.listed(inner.Code)
	return inner, inner.Name != ""
}

// StatusName names an exception code, an NTSTATUS or an HRESULT, or returns "". A small number
// is read as a Win32 error, which is what RPC raises: 6ba is RPC_S_SERVER_UNAVAILABLE.
func StatusName(code model.Code) string {
	if code != 0 && code <= 0xffff {
		return cmp.Or(Win32Error.Name(code), NTStatus.Name(code))
	}
	return cmp.Or(ExceptionCode.Name(code), NTStatus.Name(code), HResult.Name(code))
}

// BugcheckName names a stop code, or returns "".
func BugcheckName(code model.Code) string {
	const minidumpMark = 0x10000000
	name := BugcheckCode.Name(code)
	if name == "" && code>>16 == minidumpMark>>16 {
		return BugcheckCode.Name(code &^ minidumpMark)
	}
	return name
}

// FastFailName names the first parameter of a c0000409 exception or a 0x139 bugcheck, or returns "".
func FastFailName(code uint64) string {
	if code > math.MaxUint32 {
		return ""
	}
	return FastFailCode.Name(model.Code(code))
}
