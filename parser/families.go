package parser

// family is the grammars of one group of debugger commands.
type family struct {
	role     role
	grammars []*grammar
}

// families lists every grammar. A line's readings are tried in this order, so
// those that take almost any row come last.
func families() []family {
	return []family{
		{roleSession, promptGrammars()},
		{roleSession, bannerGrammars()},
		{roleFact, snapshotGrammars()},
		{roleChatter, noticeGrammars()},
		{roleChatter, chatterGrammars()},
		{roleFact, processGrammars()},
		{roleFact, threadGrammars()},
		{roleFact, userThreadGrammars()},
		{roleFact, mexGrammars()},
		{roleFact, moduleGrammars()},
		{roleFact, waitGrammars()},
		{roleFact, crashGrammars()},
		{roleFact, memoryGrammars()},
		{roleFact, cpuGrammars()},
		{roleFact, runtimeGrammars()},
		{roleFact, queueGrammars()},
		{roleFact, inspectGrammars()},
		{roleFact, structGrammars()},
		{roleFact, rawStackGrammars()},
		{roleFact, stackGrammars()},
		{roleFact, managedStackGrammars()},
		{roleChatter, decorationGrammars()},
	}
}
