package knowledge

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// CodeNumber is a number as somebody typed it. One such as 133 has a value in both bases.
type CodeNumber struct {
	Hex, Decimal model.Optional[model.Code]
}

// ParseCodeNumber reads a code in any of the ways in which tools print one: c0000005,
// 0x9F, 0n5, 3221225477, -1073741819, or sign-extended to 64 bits. ok is false when
// the text is no number; a number that is too large has no value in either base.
func ParseCodeNumber(text string) (n CodeNumber, ok bool) {
	text = strings.NewReplacer("`", "", ",", "", "×", "x", "−", "-").Replace(strings.ToLower(strings.TrimSpace(text)))
	hex, decimal := text, text
	if digits, found := strings.CutPrefix(text, "0x"); found {
		hex, decimal = strings.TrimSuffix(digits, "l"), ""
	} else if digits, found := strings.CutPrefix(text, "0n"); found {
		hex, decimal = "", digits
	} else if digits, found := strings.CutSuffix(text, "h"); found {
		hex, decimal = digits, ""
	} else if len(text) > 1 && text[0] == '0' {
		decimal = "" // only hexadecimal is padded with zeros
	}
	if value, err := strconv.ParseUint(hex, 16, 64); err == nil && (value>>32 == 0 || value>>31 == math.MaxUint64>>31) {
		n.Hex = model.Some(model.Code(value))
	}
	if value, err := strconv.ParseInt(decimal, 10, 64); err == nil && math.MinInt32 <= value && value <= math.MaxUint32 {
		n.Decimal = model.Some(model.Code(value))
	}
	consistsOf := func(text, digits string) bool { return text != "" && strings.Trim(text, digits) == "" }
	return n, consistsOf(hex, "0123456789abcdef") || consistsOf(strings.TrimPrefix(decimal, "-"), "0123456789")
}

// Codes returns everything that the number can stand for, the likeliest first. Where
// the base is in doubt, each numbering is read in the base that it is printed in.
func (n CodeNumber) Codes() (codes []NamedCode) {
	add := func(kind CodeKind, code model.Optional[model.Code]) {
		name := kind.Name(code.Value)
		if kind == BugcheckCode {
			name = BugcheckName(code.Value)
		}
		if named := (NamedCode{kind, code.Value, name}); code.Known && name != "" && !slices.Contains(codes, named) {
			codes = append(codes, named)
		}
	}
	hex, decimal := n.Hex, n.Decimal
	if !hex.Known {
		hex = decimal
	} else if !decimal.Known {
		decimal = hex
	}
	order := []CodeKind{ExceptionCode, NTStatus, HResult, BugcheckCode}
	if hex.Value <= 0xffff {
		order = []CodeKind{BugcheckCode, Win32Error, FastFailCode, NTStatus}
		if n.Decimal.Known {
			order[0], order[1] = order[1], order[0]
		}
	}
	for _, kind := range order {
		if kind == Win32Error || kind == FastFailCode {
			add(kind, decimal)
		} else {
			add(kind, hex)
		}
	}
	if len(codes) == 0 {
		add(Win32Error, decimal)
	}
	return codes
}

// CodesNamed returns the codes that have the name, in any case.
func CodesNamed(name string) (codes []NamedCode) {
	for _, row := range codeTable() {
		if strings.EqualFold(row.Name, name) {
			codes = append(codes, row)
		}
	}
	return codes
}
