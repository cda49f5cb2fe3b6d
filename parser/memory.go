package parser

type memoryState struct{}

func memoryGrammars() []*grammar { return nil }
