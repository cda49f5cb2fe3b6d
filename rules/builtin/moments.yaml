# What was going on when the dump was taken, where that changes how to read the rest.
rules:
  - id: gc-in-progress
    title: The dump was taken during a garbage collection
    severity: info
    scope: stack
    when: |
      has_frame("*gc_heap::mark_phase *gc_heap::plan_phase *gc_heap::relocate_phase *gc_heap::compact_phase")
      && !target.kernel
    summary: A garbage collection is running, so managed threads are paused and the heap may look corrupt
    blame: none
    signature: collecting
    explanation: >
      A blocking collection pauses every managed thread and moves objects. Threads look hung, and !dumpheap,
      !gcroot and !verifyheap can print nonsense. Take another dump. If most dumps land in a collection, the
      program allocates too much; if the collector itself crashed, the heap was corrupt before it began.
    look_alikes: The collector's own threads, waiting for work. A background collection, which pauses nothing for long.

  - id: exiting-process
    title: The process is exiting
    severity: info
    scope: stack
    when: has_frame("LdrShutdownProcess") && !target.kernel
    summary: The process is exiting, so its other threads were killed, with any locks that they held
    details: It is cleaning up in {{ culprit }}.
    blame: none
    signature: exiting
    caused_by: [orphaned-lock, loader-lock]
    catalogue: Late Crash Dump
    explanation: >
      ExitProcess kills every other thread and then calls each DLL to clean up. A DLL that takes a lock or waits
      for a thread at that point hangs or crashes. If the exit itself is the surprise, the dump is too late to show
      why: look at who called ExitProcess, or dump on the first-chance exception.
    look_alikes: One thread that is ending, in LdrShutdownThread.

  - id: error-reporting
    title: Windows Error Reporting is running
    severity: info
    scope: process
    when: known(image) && image in ["WerFault.exe", "WerFaultSecure.exe", "drwtsn32.exe", "dwwin.exe"] && known(exited) && !exited
    confidence: likely
    summary: '{{ subject }} is running, so some process has just crashed or hung; its command line gives the id after -p'
    next: .process /r /p {{ address }}; !peb
    catalogue: Special Process
    explanation: >
      Windows starts WerFault.exe to report a crash or a hang, and keeps the failed process frozen until it is done.
      Whatever waits for that process hangs meanwhile, so it may be the real cause of the trouble.
    look_alikes: A copy that has ended. wermgr.exe, which uploads old reports on a schedule.
