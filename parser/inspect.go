package parser

type inspectState struct{}

func inspectGrammars() []*grammar { return nil }
