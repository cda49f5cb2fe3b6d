package parser

import (
	"github.com/dumpscan/dumpscan/model"
)

// messageState follows !alpc and !lpc. The port outlasts its block, since THREAD
// lines stand between its fields and its queues.
type messageState struct {
	current      *model.Call
	port, server model.Address
	// queue is the first word of the heading of the queue being listed.
	queue string
}

var (
	messageBlock = &block{name: "!alpc /m", loose: true}
	portBlock    = &block{name: "!alpc /p", loose: true}
)

func messageGrammars() []*grammar {
	return []*grammar{form[alpcHeader](), form[alpcField](), form[alpcQueue](), form[alpcQueueRow](), form[lpcParty]()}
}

// call returns the request with that address or id, adding it if it is new.
func (a *assembler) call(address model.Address, lpc bool, l *line) *model.Call {
	s := a.waiting()
	if s.calls[address] == nil {
		s.calls[address] = &model.Call{Message: model.Message{Line: l.number, Address: address, LPC: lpc}}
		a.stop.Waits.Calls = append(a.stop.Waits.Calls, s.calls[address])
	}
	a.sawMode(model.KernelMode)
	s.message.current = s.calls[address]
	return s.message.current
}

// alpcHeader starts a message or a port.
//
//	Message @ fffff8a00c71ed00
//	Port  fffffa8004f7c090
type alpcHeader struct {
	Port    bool `parser:"('Message' | @'Port') '@'?"`
	Address addr `parser:"@@"`
}

func (g *alpcHeader) apply(a *assembler, l *line) bool {
	if g.Port {
		a.enter(portBlock)
		a.waiting().message = messageState{port: g.Address.address(l)}
	} else {
		a.enter(messageBlock)
		a.call(g.Address.address(l), false, l)
	}
	return true
}

// alpcField is a field that says who asked and who is to answer.
//
//	QueuePortOwnerProcess : fffffa80`05a1b060 (spoolsv.exe)
//	QueueType             : ALPC_MSGQUEUE_MAIN
//	Server process  : 8a3c2020 (lsass.exe)
type alpcField struct {
	Name    string  `parser:"( @('WaitingThread' | 'ServerThread' | 'QueuePortOwnerProcess' | 'QueuePort' | 'OwnerProcess' | 'Server' 'process') ':'"`
	Address num     `parser:"@@"`
	Image   []piece `parser:"('(' ((?! ')') @@)+ ')')?"`
	Queued  bool    `parser:"| 'QueueType' ':' @'ALPC_MSGQUEUE_MAIN' )"`
	// A colon in the rest means that the next line was run on to this one.
	Remark []piece `parser:"((?! ':') @@)*"`
}

func (g *alpcField) apply(a *assembler, l *line) bool {
	s, address := &a.waiting().message, g.Address.address(l)
	if a.in(portBlock) && g.Name == "OwnerProcess" {
		s.server = a.serverProcess(address, join(l, g.Image), l)
		return true
	}
	if !a.in(messageBlock) || s.current == nil {
		return false
	}
	switch call := s.current; {
	case g.Queued:
		call.QueuedLine = l.number
	case g.Name == "WaitingThread":
		call.Client = address
	case g.Name == "ServerThread":
		call.ServerThread, call.ServerLine = address, l.number
	case g.Name == "QueuePort":
		call.Port = address
	default:
		call.Server = a.serverProcess(address, join(l, g.Image), l)
	}
	return true
}

func (a *assembler) serverProcess(address model.Address, image string, l *line) model.Address {
	if address != 0 {
		if p := a.target.AddProcess(address, l.number); p.Image == "" {
			p.Image = image
		}
	}
	return address
}

// alpcQueue heads one of a port's queues.
//
//	Main queue has 2 message(s)
//	Large message queue is empty.
type alpcQueue struct {
	Name string `parser:"@('Main' | 'Pending' | 'Large' | 'Canceled' | 'Direct') 'message'? 'queue' ('has' | 'is')"`
	Rest tail   `parser:"@@"`
}

func (g *alpcQueue) apply(a *assembler, _ *line) bool {
	a.enter(portBlock)
	a.waiting().message.queue = g.Name
	return true
}

// alpcQueueRow is a message with its id, its client's ids, its client and its server.
//
//	fffff8a00c71ed00 000002c4 0000000000000e40:0000000000001a9c fffffa8004f7cb60 fffffa8004d3e060 LPC_REQUEST
type alpcQueueRow struct {
	Message column `parser:"@@ Num Num ':' Num"`
	Client  num    `parser:"@@"`
	Server  num    `parser:"@@"`
	Type    tail   `parser:"@@"`
}

func (g *alpcQueueRow) apply(a *assembler, l *line) bool {
	s := &a.waiting().message
	if !a.in(portBlock) || s.queue == "" {
		return false
	}
	if g.Client.address(l) == 0 || s.queue == "Canceled" {
		return true
	}
	call := a.call(g.Message.address(l), false, l)
	call.Client, call.ServerThread, call.ServerLine = g.Client.address(l), g.Server.address(l), l.number
	fill(&call.Port, s.port)
	fill(&call.Server, s.server)
	if s.queue == "Main" {
		call.QueuedLine = l.number
	}
	return true
}

// lpcParty is a line of !lpc message.
//
//	Client thread 88c17db0 waiting a reply from 51c7e2
//	Server thread 87f3a020 is working on message 51c7e2
type lpcParty struct {
	Server bool `parser:"('Client' | @'Server') 'thread'"`
	Thread addr `parser:"@@ 'is'? ('waiting' 'for'? Num 'reply' ('from' | 'to') | 'working' 'on') 'message'?"`
	ID     num  `parser:"@@"`
}

func (g *lpcParty) apply(a *assembler, l *line) bool {
	a.enter(messageBlock)
	if call := a.call(g.ID.address(l), true, l); g.Server {
		call.ServerThread, call.ServerLine = g.Thread.address(l), l.number
	} else {
		call.Client = g.Thread.address(l)
	}
	return true
}
