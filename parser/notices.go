package parser

type noticeState struct{}

func noticeGrammars() []*grammar { return nil }
