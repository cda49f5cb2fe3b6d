package patterns

import (
	"fmt"
	"slices"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/internal/words"
	"github.com/dumpscan/dumpscan/model"
)

var syncOverAsync = Detector{
	ID:    "sync-over-async",
	Title: "A thread blocks on an async task",
	Explanation: `Task.Wait, Task.Result and GetAwaiter().GetResult() keep a thread asleep until a task ends. On a UI thread or
a classic ASP.NET request the task's continuation needs that very context, so it may never run. On thread-pool
threads each wait takes away a worker that the tasks need. Under a lock it holds up everyone who wants the lock.
Await the task instead, all the way up.`,
	LookAlikes: `A main thread that waits for the whole program, a dedicated thread, Parallel.For, one or two pool threads,
SNIReadSyncOverAsync (an ordinary SQL read), and TaskAwaiter frames in an exception's past stack.`,
	Severity:   Warning,
	Needs:      []*Need{needManagedStacks},
	Thresholds: []Threshold{{"pool_threads", 3, "This many thread-pool threads blocked on tasks are reported."}},
	PerStop:    true,
	Run:        findSyncOverAsync,
}

var (
	taskWaits = knowledge.Frames(`System.Threading.Tasks.Task.SpinThenBlockingWait System.Threading.Tasks.Task.InternalWait* System.Threading.Tasks.Task.Wait
		System.Threading.Tasks.Task.WaitAll* System.Threading.Tasks.Task.WaitAny* System.Threading.Tasks.Task*.GetResultCore System.Threading.Tasks.Task*.get_Result
		System.Runtime.CompilerServices.TaskAwaiter.HandleNonSuccessAndDebuggerNotification`)
	// forkJoins are synchronous by design, and use tasks only on the inside.
	forkJoins  = knowledge.Frames("System.Windows.Threading.DispatcherOperation.Wait System.Threading.Tasks.Parallel.* System.Threading.Tasks.TaskReplicator.* System.Linq.Parallel.*")
	uiFrames   = knowledge.Frames("System.Windows.Forms.* System.Windows.Threading.* MS.Win32.HwndWrapper.* System.Windows.Controls.* Microsoft.UI.Xaml.* Windows.UI.Xaml.*")
	webFrames  = knowledge.Frames("System.Web.HttpApplication* System.Web.HttpRuntime.* System.Web.Hosting.PipelineRuntime.* System.Web.Mvc.* System.Web.UI.* System.Web.Http.Controllers.*")
	poolFrames = knowledge.Frames(`System.Threading.ThreadPoolWorkQueue.Dispatch* System.Threading._ThreadPoolWaitCallback.* System.Threading.PortableThreadPool+WorkerThread.*
		ThreadpoolMgr::WorkerThreadStart Microsoft.AspNetCore.Mvc.* Microsoft.AspNetCore.Server.*`)
	ownThreads = knowledge.Frames(`*.Main *.<Main>* System.Threading.ThreadHelper.ThreadStart* System.Threading.Thread.StartCallback System.Threading.Thread+StartHelper.*
		*LongRunningThreadStart* *HostingAbstractionsHostExtensions.* *WebHostExtensions.* Microsoft.AspNetCore.Builder.WebApplication.Run RunMain`)
)

// blocksOnTask reports whether the stack's innermost wait is for a task.
func blocksOnTask(p *Pass, stack *model.Stack) bool {
	wait, telling := p.frames.First(stack, taskWaits), p.frames.Telling(stack, 0)
	for telling >= 0 && telling < wait && p.frames.IsSystem(stack.Sites[telling]) && stack.Sites[telling].Module != "" {
		telling = p.frames.Telling(stack, telling+1) // the runtime's own frames inside the wait
	}
	if fork := p.frames.First(stack, forkJoins); fork >= 0 && fork < p.frames.Culprit(stack, wait) || p.frames.Has(stack, handlingException) {
		return false
	}
	// A UI thread's context takes part in the wait.
	return (telling < 0 || telling >= wait || p.frames.Is(stack.Sites[telling], contextWaits)) && (p.frames.Waiting(stack) || !slices.ContainsFunc(stack.Sites[:wait], func(s *model.Site) bool {
		return s.Function != "" && !p.frames.Is(s, knowledge.Plumbing) && !p.frames.Is(s, contextWaits)
	}))
}

var contextWaits = knowledge.Frames("*SynchronizationContext.*Wait* MS.Win32.UnsafeNativeMethods.*WaitForMultipleObjectsEx")

func findSyncOverAsync(p *Pass) {
	var owners, ui, web, pool []*model.Trace
	blocks := map[*model.Stack]bool{}
	for _, trace := range tracesWith(p, taskWaits) {
		stack, t := trace.Stack, trace.Thread
		if _, known := blocks[stack]; !known {
			blocks[stack] = blocksOnTask(p, stack)
		}
		switch inPool := p.frames.Has(stack, poolFrames) || t.Managed != nil && t.Managed.PoolWorker; {
		case !blocks[stack]:
		case waitGraph.of(p).Of(t).Blocks() > 0:
			owners = append(owners, trace)
		case p.frames.Has(stack, uiFrames) && !inPool:
			ui = append(ui, trace)
		case p.frames.Has(stack, webFrames):
			web = append(web, trace)
		case inPool || !p.frames.Has(stack, ownThreads) && !p.frames.Has(stack, knowledge.Roots) && t.Managed == nil:
			pool = append(pool, trace) // a stack cut short hides which kind of thread it is
		}
	}
	caller := func(stack *model.Stack) int { return p.culprit(stack, p.frames.First(stack, taskWaits)) }
	for _, g := range groupByCaller(owners, caller) {
		reportSyncOverAsync(p, g, " while holding a lock", blocksOthers(p, g.thread()))
	}
	for _, g := range groupByCaller(ui, caller) {
		reportSyncOverAsync(p, g, "", "It is a UI thread. If the task continues on that thread, as it does by default, neither will ever finish.")
	}
	for _, g := range groupByCaller(web, caller) {
		reportSyncOverAsync(p, g, "", "It is serving an ASP.NET request. If the task continues in the request's context, as it does by default, neither will ever finish.")
	}
	groups, total := groupByCaller(pool, caller), 0
	for _, g := range groups {
		total += g.threads
	}
	if float64(total) < p.Threshold("pool_threads") || total == 0 {
		return
	}
	why := "Each wait takes a worker from the thread pool, which the tasks need in order to finish."
	if others := total - groups[0].threads; others > 0 {
		why += fmt.Sprintf(" %s more %s the same elsewhere, first%s.", words.Number(others), words.Agree(others, "does", "do"), groups[1].place("in"))
	}
	reportSyncOverAsync(p, groups[0], "", why)
}

func reportSyncOverAsync(p *Pass, g *threadGroup, while, why string) {
	stack := g.traces[0].Stack
	wait := p.frames.First(stack, taskWaits)
	f := g.describe(p, wait)
	f.Confidence, f.Signature = Likely, callerSignature(p, stack, wait)
	f.Summary = fmt.Sprintf("%s %s on an async task%s%s", words.Capital(g.who()), words.Agree(g.threads, "blocks", "block"), g.place("in"), while)
	f.Details = append([]string{why}, f.Details...)
	if chains := p.Stop.Runtime.BlockingChains; len(chains) > 0 {
		f.Details, f.Evidence = append(f.Details, "A task that a thread blocks on is itself awaiting in "+chains[0].Method+"."), append(f.Evidence, cite(chains[0].Line)...)
	} else {
		f.Next = []Command{"!dumpasync"}
	}
	if p.Stop.Runtime.Pool == nil {
		f.Next = append(f.Next, "!threadpool")
	}
	if len(f.Next) == 0 {
		f.Next = []Command{p.managedStackCommand(g.thread())}
	}
	f.Details = append(f.Details, "Await the task instead of calling Wait, Result or GetResult.")
	linkToHang(p, g.thread(), p.Report(f))
}
