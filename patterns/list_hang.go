package patterns

// hangDetectors puts those that judge one lock before those that judge a whole tree
// of waits, which take the former's findings as their consequences.
func hangDetectors() []Detector {
	return []Detector{loaderLock, lockContention, monitorContention, deadlock, orphanedLock, waitChain, blockedIRP, frozenProcess, suspendedThread, eventOwner}
}
