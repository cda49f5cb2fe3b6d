package parser

type snapshotState struct{}

func snapshotGrammars() []*grammar { return nil }
