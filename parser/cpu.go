package parser

type cpuState struct{}

func cpuGrammars() []*grammar { return nil }
