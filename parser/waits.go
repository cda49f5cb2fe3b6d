package parser

type waitState struct{}

func waitGrammars() []*grammar { return nil }
