package dumpscan_test

import (
	"bytes"
	"testing"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/patterns"
)

func TestCrashBlameHasSourceVendorAndVictim(t *testing.T) {
	for name, want := range map[string]patterns.Blame{
		"crashes/null-field-read":           {Module: "posting", Function: "Account::Balance", Offset: 0x22, Source: `C:\src\posting\account.cpp`, SourceLine: 88, Version: "4.2.0.117"},
		"bugchecks/irql-null-old-analyze":   {Module: "wirewall", Offset: 0x10e6, Vendor: "Wirewall Ltd", Version: "3.1.0.44"},
		"crashes/block-overrun-found-later": {Module: "tagger", Function: "Index::Clear", Offset: 0x37, Victim: true},
	} {
		if got := analyze(t, readFile(t, "testdata/logs/"+name+".log")).Findings[0].Blame; got == nil || *got != want {
			t.Errorf("%s blames %+v, want %+v", name, got, want)
		}
	}
}

func TestOwnModulesMoveACrashsBlameButNotItsFingerprint(t *testing.T) {
	log := readFile(t, "testdata/logs/crashes/null-field-read.log")
	report, err := dumpscan.Analyze(t.Context(), bytes.NewReader(log), dumpscan.Options{Patterns: patterns.Options{OwnModules: []string{"ledg*"}}})
	if err != nil {
		t.Fatal(err)
	}
	own, plain := report.Findings[0], analyze(t, log).Findings[0]
	if own.Blame.Function != "WorkerMain" || own.Blame.Source != "" || own.Fingerprint != plain.Fingerprint {
		t.Errorf("blames %+v with signature %q, want ledger!WorkerMain and %q", own.Blame, own.Signature, plain.Signature)
	}
}

func TestOneCrashHasOneFingerprintHoweverItIsPrinted(t *testing.T) {
	const live = `(a10.b24): Access violation - code c0000005 (!!! second chance !!!)
Posting!Account::Balance+0x2e:
6f4a41ce 8b4110          mov     eax,dword ptr [ecx+10h] ds:002b:00000010=????????
`
	got, want := analyze(t, []byte(live)).Findings[0], analyze(t, readFile(t, "testdata/logs/crashes/null-field-read.log")).Findings[0]
	if got.Fingerprint != want.Fingerprint {
		t.Errorf("%s %q differs from %s %q", got.Pattern, got.Signature, want.Pattern, want.Signature)
	}
}
