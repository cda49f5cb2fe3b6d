package knowledge

import (
	"slices"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

const (
	// startup is a language runtime getting to main or to a thread's function.
	startup = `scrt_common_main* invoke_main mainCRTStartup wmainCRTStartup WinMainCRTStartup wWinMainCRTStartup tmainCRTStartup thread_start<*
		callthreadstart* threadstartex libc_start_main libc_start_call_main`

	traps = `KiPageFault* KiGeneralProtectionFault* KiDivideErrorFault* KiInvalidOpcodeFault* KiDoubleFaultAbort* KiStackFault* KiTrap0* KiBreakpointTrap*
		KiRaiseSecurityCheckFailure* KiRaiseAssertion* KiSynchronousException* KiKernelExceptionHandler KiKernelStackException`

	userDispatch = `KiUserExceptionDispatch* ntdll!RtlDispatchException`

	reporting = `UnhandledExceptionFilter RtlUnhandledExceptionFilter* WerpReportFault* BasepReportFault RtlReportException* ReportFault
		scrt_unhandled_exception_filter CxxUnhandledExceptionFilter InternalUnhandledExceptionFilter* COMUnhandledExceptionFilter`

	cookieChecks = `report_gsfailure RTC_StackFailure stack_chk_fail`

	givingUp = `abort terminate std::terminate invoke_watson RaiseFailFastException RtlFailFast* RoFailFastWithErrorContext* EEPolicy::HandleFatalError System.Environment.FailFast
		SystemNative::GenericFailFast report_rangecheckfailure RtlpHandleInvalidUserCallTarget purecall PROCAbort`

	heapFailure = `RtlpHeapHandleError RtlpHpHeapHandleError RtlpLogHeapFailure RtlpReportHeapFailure RtlpBreakPointHeap AVrfpDphReportCorruptedBlock
		RtlpDphReportCorruptedBlock`

	breaks = `DbgBreakPoint* DebugBreak wil::details::DebugBreak RtlpBreakWithStatusInstruction`

	managedThrow = `RaiseTheException* IL_Throw IL_Rethrow`

	catching = `CallCatchBlock* CatchIt CxxCallCatchBlock *::CxxCallCatchBlock RcConsolidateFrames RcFrameConsolidation ExecuteCatch*
		ExceptionTracker::CallCatchHandler *CallCatchFunclet ResumeAtJitEH* RtlpExecuteHandlerForUnwind`

	// fatalLogging is how common libraries announce a failed check of their caller's.
	fatalLogging = `logging::LogMessage::* logging::LogMessageFatal::* logging::CheckError::* logging::CheckLogMessage::* logging::CheckNoreturnError::* logging::CheckFailure
		base::debug::BreakDebugger* base::ImmediateCrash google::LogMessage::Fail google::LogMessageFatal::* absl::*LogMessage::Fail* absl::*LogMessageFatal::*
		V8_Fatal v8::base::OS::Abort mozalloc_abort qt_message_fatal qAbort QMessageLogger::fatal qt_assert qt_assert_x
		panic_abort::* panic_unwind::* rust_panic* rust_start_panic rust_begin_unwind std::panicking::rust_panic* std::panicking::begin_panic* core::panicking::*
		std::sys*::backtrace::__rust_end_short_backtrace* core::result::unwrap_failed core::option::unwrap_failed core::option::expect_failed`

	// faultHandling is the raising of an exception or trap, its dispatch, and the reporting
	// of it. It includes the names that !analyze makes up for a stack that it does not have.
	faultHandling = traps + " " + userDispatch + " " + reporting + " " + cookieChecks + " " + givingUp + " " + heapFailure + " " + breaks + " " + managedThrow + " " + catching + " " + fatalLogging + `
		KeBugCheck* KiBugCheck* KiExceptionDispatch* KiDispatchException KiFastFailDispatch KxExceptionDispatch* CommonDispatchException KiFatal*
		Kei386EoiHelper KiExceptionExit KiAbortException MmAccessFault MiSystemFault MiRaisedIrqlFault PspUnhandledExceptionInSystemThread PspSystemThreadStartup$*
		KiSystemServiceHandler VerifierBugCheckIfAppropriate KiRaiseUserExceptionDispatcher RtlDispatchException RtlpExecuteHandlerFor* ExecuteHandler* RtlpCall*VectoredHandlers
		C_specific_handler* except_handler* EH4_* CxxFrameHandler* InternalCxxFrameHandler* FindHandler* GSHandlerCheck* CallSettingFrame* seh_filter_exe XcptFilter
		RtlUnwind* RtlRestoreContext RtlRaiseException NtRaiseException RtlRaiseStatus RaiseException CxxThrowException DbgUiRemoteBreakin NtTerminateProcess TerminateProcess*
		RtlReportFatalFailure RtlReportCriticalFailure* RtlpTerminateFailureFilter raise gsignal pthread_kill* GI_raise GI_abort
		invalid_parameter* wassert common_assert_to_* CrtDbgReport* VCrtDbgReport* raise_securityfailure report_securityfailure* security_check_cookie RTC_CheckStackVars failwithmessage
		LdrpHandleInvalidUserCallTarget LdrpValidateUserCallTarget* LdrpDispatchUserCallTarget* guard_icall_bugcheck
		VerifierStopMessage* VerifierBreakin VerifierCaptureContextAndReportStop VfCoreRedirectedStopMessage RtlApplicationVerifierStop vfbasics!AVrfpVectoredExceptionHandler
		UnwindAndContinueRethrowHelperAfterCatch RealCOMPlusThrow* JIT_Throw JIT_InternalThrow* JIT_RngChkFail FCThrow* NakedThrowHelper*
		KzSynchronousException KiArm64ExceptionVectors HvlpVtlCallExceptionHandler
		UnwindManagedExceptionPass* DispatchManagedException PROCCreateCrashDump* wait4 waitpid GI___wait4
		EEPolicy::* WatsonLastChance ProcessCLRException* SystemNative::FailFast* System.ThrowHelper.* System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw
		wil::details::ReportFailure* wil::details::in1diag* wil::details::WilFailFast wil::details::WilRaiseFailFastException wil::details::WilDynamicLoadRaiseFailFastException
		wil::details::ThrowResultExceptionInternal wil::ThrowResultException winrt::throw_hresult winrt::check_hresult com_raise_error com_issue_error*
		delayLoadHelper* tailMerge_* scrt_throw_std_* nt!*::` + "`string' ntdll!*::`string' " + madeUp

	madeUp = `heap_corruption!* memory_corruption!* pool_corruption!* hardware!* hardware_ram!* hardware_disk!* unknown!* unknown_module!* unknown_image!*
		analysis_inconclusive!* wrong_symbols!* nt_wrong_symbols!* ntoskrnl_wrong_symbols!* genuineintel!* authenticamd!*`

	heapInsides = `RtlpFreeHeap* RtlpAllocateHeap* RtlpReAllocateHeap* RtlpLowFragHeap* RtlpLfh* RtlpHp* RtlpCoalesceFreeBlocks RtlpDeCommitFreeBlock RtlpInsertFreeBlock
		RtlpExtendHeap RtlpFindAndCommitPages RtlpHeapFindListLookupEntry RtlpHeapRemoveListEntry RtlpSubSegment* RtlFreeHeapSlowly RtlAllocateHeapSlowly RtlDebug*Heap
		RtlpValidateHeap* RtlpCheckBusyBlockTail AVrfDebugPageHeap* AVrfpDph* AVrfpRtl*Heap`
	poolInsides = `ExFreeHeapPool ExAllocateHeapPool ExDeferredFreePool ExpRemoveTagForBigPages ExpAllocatePool* ExpCheckForResource MiAllocatePoolPages MiFreePoolPages
		MmFreeSpecialPool ExpFreeHeapSpecialPool VerifierExFreePool* ExFreePoolSanityChecks`
	heapCalls = heapInsides + ` RtlFreeHeap RtlAllocateHeap RtlReAllocateHeap RtlSizeHeap`
	poolCalls = poolInsides + ` ExFreePool* ExAllocatePool*`
)

var (
	// Traps are the kernel's entries for a processor's exception. The next frame faulted.
	Traps = Frames(traps)
	// UserDispatch starts the search for a handler in user mode. The next frame faulted.
	UserDispatch = Frames(userDispatch)
	// Reporting runs once no handler has taken an exception.
	Reporting = Frames(reporting)
	// Catching runs a catch block, or unwinds to one, so the exception beneath it has found a handler.
	Catching = Frames(catching)
	// CookieChecks report that a function's stack frame was overwritten.
	CookieChecks = Frames(cookieChecks)
	// GivingUp ends a process on purpose, with no chance for a handler.
	GivingUp = Frames(givingUp)
	// HeapFailure is the heap manager reporting damage.
	HeapFailure = Frames(heapFailure)
	// Breaks are routines that only run a breakpoint instruction.
	Breaks = Frames(breaks)
	// ManagedThrow is the .NET runtime raising an exception.
	ManagedThrow = Frames(managedThrow)
	// MadeUp are not frames, but !analyze's words for a kind of failure.
	MadeUp = Frames(madeUp)
	// HeapCalls and PoolCalls are the allocators of user mode and of the kernel.
	HeapCalls, PoolCalls = Frames(heapCalls), Frames(poolCalls)

	// allocatorInsides change with each build and each block's size, and say nothing of the caller.
	allocatorInsides = Frames(heapInsides, poolInsides, "RtlRbInsertNode* RtlRbRemoveNode")

	// handovers start work that has nothing to do with the frames beneath them.
	handovers = Frames(`KiInterruptDispatch* KiInterruptSubDispatch* KiChainedDispatch* KiCallInterruptServiceRoutine KiIpiInterrupt* KiNmiInterrupt* KiMcheckAbort KiPageFault* KiTrap0E
		KiExecuteAllDpcs KiRetireDpcList KiDeliverApc KiSystemService KiSystemServiceCopyEnd* KiSystemServicePostCall KiSystemServiceExit KiFastCallEntry* KiUserApcDispatch*
		DispatchMessage* IsDialogMessage* NtUserGetMessage NtUserPeekMessage GetMessageW GetMessageA PeekMessageW PeekMessageA DialogBox2 CoreMessaging!*DispatchLoop*
		RtlExitUserProcess LdrShutdownProcess exit_or_terminate_process common_exit
		CallDescrWorker* *GCHeap::GarbageCollect* *gc_heap::garbage_collect *gc_heap::gc1 RunCpuSimulation Wow64LdrpInitialize tcpip!FlReceive* tcpip!IppReceive* tcpip!TcpReceive tcpip!UdpReceive*`)
)

// Episode returns the end of the frames, from from outward, that belong to one piece of
// work. What lies beneath an interrupt, a system call, a message loop, a garbage
// collection or the arrival of a packet did not ask for it.
func (m *Matcher) Episode(stack *model.Stack, from int) int {
	if end := m.Next(stack, handovers, from+1); end >= 0 {
		return end
	}
	return len(stack.Sites)
}

// Cycle is a run of frames that repeat.
type Cycle struct {
	// Start is the first frame of the run, and Period the number of frames in one turn.
	Start, Period, Turns int
	// ToEnd is set when the run reaches the last frame that was printed.
	ToEnd bool
}

// LongestCycle finds the longest run of at least two turns. Raw addresses count only
// beside named frames, as a broken stack walk repeats them too.
func LongestCycle(stack *model.Stack) (best Cycle) {
	const maxPeriod = 100
	sites, longest := stack.Sites, 0
	for period := 1; period <= min(maxPeriod, len(sites)/2) && longest < len(sites); period++ {
		start, named := 0, false
		for i := period; i <= len(sites); i++ {
			if i < len(sites) && sites[i] == sites[i-period] {
				named = named || sites[i].Function != "" || sites[i].Module != ""
				continue
			}
			if length := i - start; named && length >= 2*period && length > longest {
				best, longest = Cycle{start, period, length / period, i == len(sites)}, length
			}
			start, named = i-period+1, false
		}
	}
	return best
}

// IsMadeUpModule reports whether the name is one that !analyze gives when it blames no module.
func IsMadeUpModule(name string) bool {
	return slices.Contains(strings.Fields(madeUp), model.ModuleKey(name)+"!*")
}
