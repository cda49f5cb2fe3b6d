package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 64 MiB before it is first collected, in
// place of 4 MiB. Nearly all that a log allocates stays alive, so the early rounds
// free little and cost a tenth of the time. GOGC overrides it.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
