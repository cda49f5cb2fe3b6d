package parser

import (
	"bytes"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/dumpscan/dumpscan/model"
)

// siteTable interns call sites, so that each distinct text is taken apart once.
type siteTable struct {
	// byText is keyed by a site's own spelling, which is how most rows print it.
	byText siteIndex
	// byRow is keyed by the other texts. Arguments make those endless, so it is bounded.
	byRow siteIndex
	// spare is a slab, so that a hundred thousand sites are not as many allocations.
	spare []model.Site
	count int
}

const maxSiteRows = 1 << 17

// siteKey stands for a text. With 64 bits and a seed that no log can know, the chance
// that any two of a million sites share one is 3 in 100 million.
type siteKey uint64

var siteSeed = maphash.MakeSeed()

// siteKeyOf leaves out the one suffix that differs in every thread.
func siteKeyOf(text []byte) siteKey {
	if n := len(text); n > 0 && text[n-1] == ')' {
		text, _, _ = bytes.Cut(text, []byte(" (TrapFrame @"))
	}
	return siteKey(maphash.Bytes(siteSeed, text))
}

// siteIndex is a hash table with open addressing. Every frame is looked up on the
// assembler's goroutine, at the cost of one cache miss where a map of strings has three.
type siteIndex struct {
	places []sitePlace
	used   int
}

type sitePlace struct {
	key  siteKey
	site *model.Site
}

// find returns the key's place, or the empty place where it belongs.
func (x *siteIndex) find(key siteKey) *sitePlace {
	for i := key; ; i++ {
		if p := &x.places[i&siteKey(len(x.places)-1)]; p.key == key || p.site == nil {
			return p
		}
	}
}

func (x *siteIndex) get(key siteKey) *model.Site {
	if x.used == 0 {
		return nil
	}
	return x.find(key).site
}

func (x *siteIndex) put(key siteKey, s *model.Site) {
	if x.used++; 2*x.used > len(x.places) {
		old := x.places
		x.places = make([]sitePlace, max(2*len(old), 64))
		for _, p := range old {
			if p.site != nil {
				*x.find(p.key) = p
			}
		}
	}
	*x.find(key) = sitePlace{key, s}
}

// site returns the call site that text starts with.
func (a *assembler) site(text []byte) *model.Site {
	t, key := &a.sites, siteKeyOf(text)
	if s := t.byText.get(key); s != nil {
		return s
	}
	if s := t.byRow.get(key); s != nil {
		return s
	}
	parsed, plain := parseSite(string(text))
	if plain {
		return t.add(key, parsed)
	}
	s := t.intern(parsed)
	if t.byRow.used == maxSiteRows {
		t.byRow = siteIndex{}
	}
	t.byRow.put(key, s)
	return s
}

// frameSite returns the call site that starts at the symbol.
func (a *assembler) frameSite(at symbol, l *line) *model.Site {
	if l.site != nil && int(at.position) == len(l.spans) {
		return l.site
	}
	return a.site(at.onward(l))
}

// resolve finds the known sites of many lines at once, so that the cache misses overlap.
func (t *siteTable) resolve(lines []line) {
	for i := range lines {
		if l := &lines[i]; l.siteKey != 0 {
			l.site = t.byText.get(l.siteKey)
		}
	}
}

func (t *siteTable) intern(s model.Site) *model.Site {
	spelling := s.String()
	if s.Source != "" || s.Helper != "" {
		spelling += "\n" + s.Helper + "\n" + s.Source + "\n" + strconv.Itoa(s.SourceLine)
	}
	key := siteKey(maphash.String(siteSeed, spelling))
	if known := t.byText.get(key); known != nil {
		return known
	}
	// The parts would otherwise keep the whole row alive, arguments and all.
	s.Module, s.Function, s.Source = strings.Clone(s.Module), strings.Clone(s.Function), strings.Clone(s.Source)
	return t.add(key, s)
}

func (t *siteTable) add(key siteKey, s model.Site) *model.Site {
	if len(t.spare) == 0 {
		t.spare = make([]model.Site, min(t.count+16, 1024))
	}
	added := &t.spare[0]
	s.ID = t.count
	*added, t.spare = s, t.spare[1:]
	t.byText.put(key, added)
	t.count++
	return added
}
