package parser

import "github.com/dumpscan/dumpscan/model"

// alpcWait is long, so each of its parts can start a wrapped line.
//
//	Waiting for reply to ALPC Message a3e71b28 : queued at port 85f0c730 : owned by process 85e4a9c0
type alpcWait struct {
	Message num `parser:"( ('Waiting' 'for' 'reply' 'to' 'ALPC' 'Message' @@)?"`
	Port    num `parser:"(':'? 'queued' 'at' 'port' @@)?"`
	Server  num `parser:"(':'? 'owned' 'by' 'process' @@)? )! ':'?"`
}

func (g *alpcWait) apply(a *assembler, l *line) bool {
	if !a.in(threadBlock) {
		return false
	}
	t := a.threads.current
	if g.Message.ok() {
		t.Reply = &model.Message{Line: l.number, Address: g.Message.address(l)}
	}
	if t.Reply == nil {
		return false
	}
	if g.Port.ok() {
		t.Reply.Port = g.Port.address(l)
	}
	if g.Server.ok() {
		t.Reply.Server = g.Server.address(l)
	}
	return true
}

// lpcLine is the client's or the server's side of a request on XP and Server 2003.
//
//	Waiting for reply to LPC MessageId 0051c7e2:
//	Current LPC port d81b4a68
//	LPC Server thread working on message Id 51c7e2
type lpcLine struct {
	Request num `parser:"'Waiting' 'for' 'reply' 'to' 'LPC' 'MessageId' @@ ':'?"`
	Port    num `parser:"| 'Current' 'LPC' 'port' @@"`
	Serving num `parser:"| 'LPC' 'Server' 'thread' 'working' 'on' 'message' 'Id'? @@"`
}

func (g *lpcLine) apply(a *assembler, l *line) bool {
	switch t := a.threads.current; {
	case !a.in(threadBlock):
		return false
	case g.Request.ok():
		t.Reply = &model.Message{Line: l.number, Address: g.Request.address(l), LPC: true}
	case g.Serving.ok():
		t.Serving = &model.Message{Line: l.number, Address: g.Serving.address(l), LPC: true}
	case t.Reply != nil:
		t.Reply.Port = g.Port.address(l)
	}
	return true
}
