package patterns

import (
	"slices"
	"strings"
)

// dotnetDumpCommands are the commands of dotnet-dump, with their short forms.
var dotnetDumpCommands = strings.Fields(`analyzeoom ao assemblies clrmodules clrstack clrthreads crashinfo d da db dc dd dp dq du dw do dso dcd dcq
	dumpalc dumparray dumpassembly dumpasync dumpccw dumpclass dumpconcurrentdictionary dumpconcurrentqueue dumpdelegate dumpdomain dumpexceptions dumpgcdata
	dumpgen dumpheap dumphttp dumpil dumplocks dumplog dumpmd dumpmodule dumpmt dumpobj dumpobjgcrefs dumprcw dumprequests dumpruntimetypes dumpsig dumpsigelem
	dumpstackobjects dumpvc eeheap eeversion ehinfo ephrefs ephtoloh finalizequeue fq findappdomain findpointersin gchandles gcheapstat gcinfo gcroot gcwhere
	histclear histinit histobj histobjfind histroot histstats ip2md listnearobj lno maddress modules name2ee notreachableinrange objsize parallelstacks pathto
	pe printexception pstacks r readmemory registers runtimes setclrpath setsymbolserver setthread sizestats sosflush sosstatus syncblk taskstate tks
	threadpool threadpoolqueue tpq threads threadstate timerinfo ti token2ee traverseheap verifyheap verifyobj`)

// inDialect respells WinDbg's commands for dotnet-dump, when the log is its, and leaves
// out those that it has no match for.
func (p *Pass) inDialect(commands []Command) []Command {
	if !p.Target.DotnetDump {
		return commands
	}
	var spelt []Command
	for _, c := range commands {
		if c = forDotnetDump(string(c)); c != "" {
			spelt = append(spelt, c)
		}
	}
	return spelt
}

// nextInDialect is inDialect for a finding, which must not be left without a next step.
func (p *Pass) nextInDialect(commands []Command) []Command {
	spelt := p.inDialect(commands)
	if len(spelt) == 0 && slices.ContainsFunc(commands, func(c Command) bool { return c != "" }) {
		return []Command{"clrstack -all"}
	}
	return spelt
}

func forDotnetDump(text string) Command {
	bare := strings.TrimPrefix(text, "!")
	switch name, _, _ := strings.Cut(bare, " "); {
	case strings.HasPrefix(text, "~"), text == "!uniqstack":
		return "clrstack -all"
	case text == "!threads":
		return "clrthreads"
	case strings.HasPrefix(text, "lm"):
		return "modules -v"
	case slices.Contains(dotnetDumpCommands, strings.ToLower(name)):
		return Command(bare)
	}
	return ""
}
