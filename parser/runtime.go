package parser

type runtimeState struct{}

func runtimeGrammars() []*grammar { return nil }
