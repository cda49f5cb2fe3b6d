package parser

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dumpscan/dumpscan/model"
)

// structState follows dt and dx.
type structState struct {
	current *model.Struct
	// kept is set once current has a field, and so a place in the model. Listings of
	// types have no values, and can run to thousands of lines.
	kept bool
}

var structBlock = &block{name: "dt", loose: true}

func structGrammars() []*grammar { return []*grammar{form[structHeading](), form[structField]()} }

// structHeading is the type's full name, which dt prints first if it was not typed.
//
//	ntdll!_RTL_CRITICAL_SECTION
type structHeading struct {
	Type symbol `parser:"@@"`
}

func (g *structHeading) apply(a *assembler, l *line) bool {
	if !a.ran("dt") && (a.stack.open || a.stack.expected || !strings.Contains(g.Type.text(l), "!_")) {
		return false
	}
	a.startStruct(l)
	a.structs.current.Type = typeName(g.Type.text(l))
	return true
}

// structField is a field in dt's layout or dx's. A list, string or nested type has no Value.
//
//	+0x008 LockCount        : 0n-6
//	+0x1b0 DeepFreeze       : 0y1
//	[+0x028] OwnerThread      : 0xffff948ffeb54080 [Type: _KTHREAD *]
type structField struct {
	Name     word `parser:"('+' Num | '[' '+' Num ('(' Num ':' Num ')')? ']') @@ ':'?"`
	Null     bool `parser:"( @('(' 'null' ')')"`
	Negative bool `parser:"| @'-'?"`
	Value    word `parser:"(?= Num | Quantity) (@@"`
	Wide     num  `parser:"| @@) )?"`
	Rest     tail `parser:"@@?"`
}

func (g *structField) apply(a *assembler, l *line) bool {
	if !a.in(structBlock) {
		a.startStruct(l)
	}
	if !g.Null && !g.Value.ok() && !g.Wide.ok() {
		return true
	}
	field := model.Field{Line: l.number, Name: a.intern(g.Name.bytes(l)), Value: g.Wide.decimal(l) | g.Value.decimal(l)}
	if digits, ok := strings.CutPrefix(g.Value.text(l), "0n-"); ok {
		field.Value = -readNumber([]byte(digits), 10)
	} else if g.Negative {
		field.Value = -field.Value
	}
	s := &a.structs
	if s.current.Fields = append(s.current.Fields, field); !s.kept {
		s.kept, a.stop.Structs = true, append(a.stop.Structs, s.current)
	}
	return true
}

// dxCast matches the expression that a click in WinDbg types: (*((nt!_KMUTANT *)0xffff948f))
var dxCast = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\(([\\w!:]+) ?\\*\\) ?(0x[0-9a-fA-F`]+)")
})

// startStruct takes the type and the address from the command.
func (a *assembler) startStruct(l *line) {
	a.enter(structBlock)
	s := &model.Struct{Line: l.number}
	a.structs = structState{current: s}
	c, _ := a.command("dt", "dx", "??", "!ddt")
	if c.Name != "dt" && c.Name != "!ddt" {
		if cast := dxCast().FindStringSubmatch(strings.Join(c.Args, " ")); cast != nil {
			s.Type, s.Address = typeName(cast[1]), model.Address(readNumber([]byte(cast[2]), 16))
		}
		return
	}
	for _, arg := range c.Args {
		if address, ok := parseAddress(arg); ok && s.Address == 0 {
			s.Address = address
		} else if arg[0] != '-' && arg[0] != '/' && arg[0] != '@' && s.Type == "" {
			s.Type = typeName(arg)
		}
	}
}

func typeName(text string) string {
	return strings.TrimLeft(text[strings.LastIndexByte(text, '!')+1:], "_")
}
