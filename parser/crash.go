package parser

type crashState struct{}

func crashGrammars() []*grammar { return nil }
