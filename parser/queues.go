package parser

type queueState struct{}

func queueGrammars() []*grammar { return nil }
