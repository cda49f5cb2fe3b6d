package patterns

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var missingProcess = Detector{
	ID:        "missing-process",
	Title:     "A process that Windows cannot do without is gone",
	Catalogue: "Missing Process",
	Explanation: `Every running Windows has csrss.exe, services.exe and lsass.exe. When one has ended, logons, services
or RPC calls hang until the machine restarts, and the hang is only a symptom. Find out why it ended: its exit
status if the process object remains, or else the event log.`,
	LookAlikes: `A list that is filtered, cut short or of one session. A machine that is still starting, or shutting
down, and has no svchost.exe. An author may remove rows without leaving a mark, so a process that is merely
absent is information; one that is listed as ended is a warning.`,
	Severity: Warning,
	Needs:    []*Need{needProcesses},
	Run:      findMissingProcesses,
}

func findMissingProcesses(p *Pass) {
	var list *model.ProcessList
	for _, l := range p.Target.ProcessLists {
		if l.Complete() && l.Closed && !l.Session.Known {
			list = l
		}
	}
	if list == nil || slices.ContainsFunc(list.Processes, func(process *model.Process) bool { return process.Image == "" }) {
		return
	}
	find := func(image string, exited bool) *model.Process {
		for _, process := range list.Processes {
			if process.Exited() == exited && isImage(process, image) {
				return process
			}
		}
		return nil
	}
	if find("System", false) == nil || find("smss.exe", false) == nil || find("svchost.exe", false) == nil {
		return
	}
	missing := slices.DeleteFunc([]string{"lsass.exe", "services.exe", "csrss.exe"}, func(image string) bool { return find(image, false) != nil })
	for _, image := range missing {
		f := Finding{Signature: image}
		if remains := find(image, true); remains != nil {
			f.Summary = processName(remains) + " has ended, and Windows cannot work without it"
			f.Subjects, f.Evidence = []Subject{processSubject(remains)}, cite(remains.Line, remains.TableLine, remains.ImageLine)
			f.Next = []Command{Commandf("dt nt!_EPROCESS %s ExitStatus ExitTime", remains.Address)}
		} else if len(missing) == 1 { // several missing without a trace is an edited list
			f.Severity, f.Confidence = Info, Possible
			f.Summary = fmt.Sprintf("The full list of %s has no %s, which Windows cannot work without", words.Count(len(list.Processes), "process"), image)
			f.Subjects, f.Evidence = []Subject{{Kind: ProcessSubject, Image: image}}, cite(list.Line)
			f.Next = []Command{Commandf("!process 0 0 %s", image)}
		} else {
			continue
		}
		p.reportUnder(p.firstAlarm(crashDetectors()...), f)
	}
}

var processFactory = Detector{
	ID:        "process-factory",
	Title:     "One process keeps starting copies of a program that never end",
	Catalogue: "Process Factory",
	Explanation: `A scheduler, script or service starts a program again and again, and each copy stays. They use up
commit, desktop heap and handles, until nothing new will start. The stack of any one copy shows why they do
not end.`,
	LookAlikes: `The svchost.exe copies of services.exe, and the tabs of a browser. One copy in each session of a
terminal server. Copies that have ended are zombie-processes.`,
	Severity: Info,
	Needs:    []*Need{needProcesses},
	Thresholds: []Threshold{
		{"children", 100, "This many live copies with one parent, in one session, are reported."},
		{"warning_children", 1000, "This many are a warning."},
	},
	Run: findProcessFactories,
}

// manyByDesign run as a crowd of processes.
var manyByDesign = []string{"svchost.exe", "chrome.exe", "msedge.exe", "firefox.exe", "msedgewebview2.exe"}

func findProcessFactories(p *Pass) {
	type brood struct {
		parent  model.ID
		session int
		image   string
	}
	var order []brood
	broods, parents := map[brood][]*model.Process{}, map[model.ID]*model.Process{}
	for _, process := range p.Target.Processes {
		if parents[process.PID] = process; process.ParentPID != 0 && process.Image != "" && !process.Exited() {
			key := brood{process.ParentPID, process.Session.Value, imageKey(process.Image)}
			if broods[key] = append(broods[key], process); len(broods[key]) == 1 {
				order = append(order, key)
			}
		}
	}
	slices.SortStableFunc(order, func(a, b brood) int { return len(broods[b]) - len(broods[a]) })
	for _, key := range order {
		if children := broods[key]; float64(len(children)) >= p.Threshold("children") && !isImage(children[0], manyByDesign...) {
			reportProcessFactory(p, parents[key.parent], children)
		}
	}
}

func reportProcessFactory(p *Pass, parent *model.Process, children []*model.Process) {
	child := children[0]
	f := Finding{Confidence: Likely, Signature: imageKey(child.Image), Next: []Command{Commandf("!process %s 3f", child.Address)}}
	starter := "process " + child.ParentPID.String()
	if parent != nil {
		starter, f.Subjects, f.Evidence = processName(parent), []Subject{processSubject(parent)}, cite(cmp.Or(parent.ImageLine, parent.Line))
		f.Next = append(f.Next, Commandf("!process %s 3f", parent.Address))
	}
	f.Summary = fmt.Sprintf("%s of %s are running, all started by %s", words.Count(len(children), "copy"), child.Image, starter)
	if float64(len(children)) >= p.Threshold("warning_children") {
		f.Severity = Warning
	}
	for _, process := range children[:min(len(children), maxSubjects)] {
		f.Subjects, f.Evidence = append(f.Subjects, processSubject(process)), append(f.Evidence, cite(process.ImageLine)...)
	}
	p.Report(f)
}
