package patterns

import (
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var zombiePageTables = Detector{
	ID:        "zombie-page-tables",
	Title:     "Exited processes keep their page tables",
	Catalogue: "Memory Leak (page tables)",
	Explanation: `Each process that has exited but is still referenced keeps at least the top page of its page tables, at its
DirBase. That page maps no user memory: !dd shows zeros at its start, and !ptov only kernel addresses. No process
or pool tag is charged for it, so tens of thousands lose memory that only !memusage or RAMMap shows, as page tables.
The cure is that of zombie-processes.`,
	LookAlikes: `Every exited process looks like this, and every machine has a few. So a few are only noted, and only
when the log examines their page tables.`,
	Severity:   Warning,
	Needs:      []*Need{needProcesses},
	Thresholds: []Threshold{{"processes", 1000, "This many exited processes are reported even if the log examines none of their page tables."}},
	Run:        findZombiePageTables,
}

const pageSize = 4096

func findZombiePageTables(p *Pass) {
	groups := zombies.of(p)
	if p.Target.Mode != model.KernelMode || len(groups) == 0 {
		return
	}
	all := slices.Concat(groups...)
	f := Finding{Confidence: Likely, Signature: imageKey(all[0].Image)}
	emptied := citeEmptiedTables(p.Target, &f, all)
	many, cause := float64(len(all)) >= p.Threshold("processes"), p.Found("zombie-processes")
	if emptied == 0 && !many {
		return
	}
	f.Summary = fmt.Sprintf("%s %s at least %s of page tables%s", words.Count(len(all), "exited process"), words.Agree(len(all), "keeps", "keep"),
		words.Bytes(uint64(len(all))*pageSize), zombiesByImage(groups))
	if emptied > 0 {
		f.Confidence = Certain
		f.Details = append(f.Details, fmt.Sprintf("The log shows the top-level table of %s of them: still allocated, and mapping no user memory.", words.Number(emptied)))
	}
	if !many {
		f.Details = append(f.Details, "This matters once there are thousands. Count them in a whole process list.")
		if len(cause) == 0 || cause[0].Severity == Info {
			f.Severity = Info
		}
	}
	describeZombies(&f, groups)
	f.Next = []Command{"!memusage 8", "!process 0 0"}
	if many && all[0].DirBase != 0 {
		f.Next[1] = Commandf("!ptov %s", all[0].DirBase&^(pageSize-1))
	}
	tables := p.Report(f)
	for _, processes := range cause {
		p.Link(processes, tables)
	}
}

// citeEmptiedTables counts the zombies whose page tables the log shows to map no user memory.
func citeEmptiedTables(t *model.Target, f *Finding, all []zombie) (count int) {
	const cited = 2
	tables := map[model.Address]*model.PageTable{}
	for _, table := range t.Memory.PageTables {
		if known := tables[table.Base]; table.Rows > 0 && (known == nil || table.Used) {
			tables[table.Base] = table
		}
	}
	for _, z := range all {
		// The low bits of DirBase can hold a context id.
		if table := tables[z.DirBase&^(pageSize-1)]; z.DirBase != 0 && table != nil && !table.Used {
			if count++; count <= cited {
				f.Subjects, f.Evidence = append(f.Subjects, processSubject(z.Process)), append(f.Evidence, cite(z.line, table.Line)...)
			}
		}
	}
	return count
}
