package parser

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dumpscan/dumpscan/model"
)

func TestMain(m *testing.M) {
	// The same cases on every run. -rapid.seed=0 draws new ones.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// samples returns every test log of the project.
func samples(t testing.TB) (logs [][]byte) {
	t.Helper()
	for _, l := range layouts(t) {
		logs = append(logs, l.log)
	}
	paths, _ := filepath.Glob("../testdata/logs/*/*.log")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		logs = append(logs, text)
	}
	return logs
}

// distinctLines returns one line of each shape in the logs.
func distinctLines(logs [][]byte) (lines [][]byte) {
	typer, seen := newTyper(), map[string]bool{}
	for _, log := range logs {
		for line := range bytes.Lines(log) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				if typer.lexLine(line, nil); !seen[string(typer.key)] {
					seen[string(typer.key)], lines = true, append(lines, line)
				}
			}
		}
	}
	return lines
}

type failer interface{ Fatalf(string, ...any) }

// checkCache types the line through the sieve and the caches, and with every grammar on its real text.
func checkCache(t failer, typer *typer, line []byte) {
	got, gotSpans := typer.typeLine(line, nil)
	_, spans := typer.lexLine(line, nil)
	if gotSpans != nil && !slices.Equal(gotSpans, spans) {
		t.Fatalf("%q\n  cached: %v\nuncached: %v", line, gotSpans, spans)
	}
	want := typer.describe()
	want.readings = readingsOf(typer.vocabulary.grammars, typer.unmasked(line, spans))
	if !reflect.DeepEqual(*got, want) {
		t.Fatalf("%q\n  cached: %s\nuncached: %s", line, describeReadings(*got), describeReadings(want))
	}
}

// unmasked returns the tokens of the line just lexed, with their real text.
func (t *typer) unmasked(text []byte, spans []span) (tokens tokenList) {
	for i, id := range t.ids {
		kind, value := t.vocabulary.classOf(id), text[spans[i].start:spans[i].end]
		switch kind {
		case classPunct:
			value = value[:min(len(value), 2)]
		case classText:
			value = nil
		}
		tokens.add(kind, string(value))
	}
	return tokens
}

func describeReadings(s shape) (names []string) {
	for _, r := range s.readings {
		names = append(names, reflect.TypeOf(r.reading).String())
	}
	return names
}

func TestCachedEqualsUncached(t *testing.T) {
	lines, typer := distinctLines(samples(t)), newTyper()
	for _, line := range lines {
		checkCache(t, typer, line)
	}
	rapid.Check(t, func(t *rapid.T) {
		words := bytes.Fields(rapid.SampledFrom(lines).Draw(t, "line"))
		other := bytes.Fields(rapid.SampledFrom(lines).Draw(t, "other"))
		words[rapid.IntRange(0, len(words)-1).Draw(t, "at")] = rapid.SampledFrom(other).Draw(t, "word")
		checkCache(t, typer, bytes.Join(words, []byte(" ")))
	})
}

// checkTwin cuts a stencil from the line, and then checks a line of the same length.
func checkTwin(t failer, typer *typer, line, twin []byte) {
	for range 2 {
		typer.typeLine(line, nil)
	}
	if bytes.Equal(twin, bytes.TrimSpace(twin)) {
		checkCache(t, typer, twin)
	}
}

func TestStencilsTypeAsTheLexerDoes(t *testing.T) {
	lines, typer := distinctLines(samples(t)), newTyper()
	typer.stencils = new(stencils)
	random, fitted := rand.New(rand.NewPCG(1, 1)), 0
	for _, line := range lines {
		for range 4 {
			const replacements = "0019aafFFx`. "
			twin := bytes.Clone(line)
			for range 2 {
				if i := random.IntN(len(twin)); chars[twin[i]]&isHexChar != 0 {
					twin[i] = replacements[random.IntN(len(replacements))]
				}
			}
			checkTwin(t, typer, line, twin)
			if !bytes.Equal(line, twin) && typer.stencils.place(silhouetteOf(twin)).fits(twin) {
				fitted++
			}
		}
	}
	if fitted < len(lines)/10 {
		t.Errorf("only %d twins of %d lines fitted a stencil", fitted, len(lines))
	}
}

func TestNoGrammarTakesProse(t *testing.T) {
	typer := newTyper()
	words := []string{"plain"}
	for id, literal := range typer.vocabulary.literals {
		if typer.vocabulary.classOf(tokenID(id)) == classWord && literal != "" {
			words = append(words, literal)
		}
	}
	// Any words can follow the first, so walk the sieve over all of them at once.
	reached := map[*step]bool{}
	for id, opens := range typer.vocabulary.opens {
		if !opens && typer.vocabulary.classOf(tokenID(id)) == classWord {
			reached[typer.sieve.after(typer.sieve.first.Load(), tokenID(id))] = true
		}
	}
	for range maxStrangers - 1 {
		next := map[*step]bool{}
		for at := range reached {
			for _, word := range words {
				next[typer.sieve.after(at, typer.vocabulary.word([]byte(word)))] = true
			}
		}
		reached = next
	}
	for at := range reached {
		for _, g := range typer.sieve.after(at, tokenID(classText)).complete {
			t.Errorf("%s takes a line that isProse accepts", g.of)
		}
	}
}

func records(t failer, text []byte) (all []Record) {
	document, err := Parse(context.Background(), bytes.NewReader(text), Options{OnRecord: func(r Record) { all = append(all, r) }})
	if errors.Is(err, ErrEmpty) || errors.Is(err, ErrNotLog) {
		return nil
	} else if err != nil {
		t.Fatalf("%v", err)
	}
	document.Close()
	return all
}

func TestCutLogYieldsWhatItHolds(t *testing.T) {
	logs := samples(t)
	rapid.Check(t, func(t *rapid.T) {
		log := rapid.SampledFrom(logs).Draw(t, "log")
		prefix := log[:rapid.IntRange(0, len(log)).Draw(t, "length")]
		held := records(t, prefix)
		for _, r := range records(t, log) {
			// A record is settled once a few more lines have followed it.
			whole := int(r.Line)+rawProbe < bytes.Count(prefix, []byte("\n"))
			if whole && !slices.ContainsFunc(held, func(h Record) bool { return h.Kind == r.Kind && h.Line == r.Line }) {
				t.Fatalf("the %s on line %d is lost", r.Kind, r.Line)
			}
		}
	})
}

func FuzzTyper(f *testing.F) {
	for _, line := range distinctLines(samples(f)) {
		f.Add(line, uint(len(line)-1), byte('a'))
	}
	typer := newTyper()
	typer.stencils = new(stencils)
	f.Fuzz(func(t *testing.T, line []byte, at uint, replacement byte) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			checkCache(t, typer, line)
			twin := bytes.Clone(line)
			twin[at%uint(len(twin))] = replacement
			checkTwin(t, typer, line, twin)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, log := range samples(f) {
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var lines []model.Line
		document, _ := Parse(t.Context(), bytes.NewReader(text), Options{MaxSize: 1 << 20, OnRecord: func(r Record) { lines = append(lines, r.Line) }})
		if document == nil {
			return
		}
		defer document.Close()
		texts, err := document.Text(lines)
		for _, line := range lines {
			if texts[line] == "" {
				t.Fatalf("a record starts on line %d, which cannot be read again: %v", line, err)
			}
		}
	})
}
