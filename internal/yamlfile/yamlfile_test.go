package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/dumpscan/dumpscan/model"
)

type entry struct {
	Name  At[string] `yaml:"name"`
	Count int        `yaml:"count,omitempty"`
	Code  model.Code `yaml:"code"`
	Next  []string   `yaml:"next"`
}

type sample struct {
	Entries []entry                `yaml:"entries"`
	Limits  map[string]At[float64] `yaml:"limits"`
	Strict  *bool                  `yaml:"strict"`
}

func TestDecode(t *testing.T) {
	var got sample
	err := Decode("f.yaml", []byte(`entries:
  - &first
    name: 007
    count: 0x10
    code: c0000005
    next: lm
  - <<: *first
    name: |
      two
    next: ['!irp 1', kv]
limits: {wait: 1.5}
strict: true
---
`), &got)
	want := sample{
		Entries: []entry{{At[string]{"007", 3}, 16, 0xc0000005, []string{"lm"}}, {At[string]{"two\n", 9}, 16, 0xc0000005, []string{"!irp 1", "kv"}}},
		Limits:  map[string]At[float64]{"wait": {1.5, 11}},
		Strict:  new(true),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"entries:\n- nmae: x":         `f.yaml:2: unknown key "nmae"; did you mean "name"?`,
		"colour: red":                 `f.yaml:1: unknown key "colour"; the keys here are entries, limits and strict`,
		"strict: true\nstrict: false": `f.yaml:2: "strict" is already given on line 1`,
		"strict: maybe":               `f.yaml:1: "strict" must be true or false, not "maybe"`,
		"entries:\n- count: 1.5":      `f.yaml:2: "count" must be a whole number`,
		"entries:\n- code: xyz":       `f.yaml:2: "xyz" is not a 32-bit hexadecimal number`,
		"entries:\n  name: x":         `f.yaml:2: "entries" must be a list`,
		"entries:\n- next: !irp 1":    `f.yaml:2: "next" starts with "!"`,
		"entries:\n- name: {image}":   `f.yaml:2: "name" must be text, not keys and values; put single quotes`,
		"entries:\n- name: *acme":     `f.yaml:2: unknown anchor 'acme' referenced; put quotes`,
		"entries:\n- name: a: b":      `f.yaml:2: mapping values are not allowed in this context; check`,
		"entries:\n\t- name: a":       `f.yaml:2: found character that cannot start any token; indent with spaces`,
		"entries:\n- name: a\n  count: 1\n  next: 'a' in b\n- name: c": `f.yaml:4: did not find expected key`,
		"- name: x":                    `f.yaml:1: the file must be "key: value" lines, not a list`,
		"strict: true\n---\nstrict: 1": `f.yaml:2: a second YAML document`,
		"entries: &a [*a]":             `f.yaml: its aliases refer to themselves`,
		bomb:                           `expand to more than the limit of 16 MiB`,
	} {
		if err := Decode("f.yaml", []byte(text), &sample{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.yaml")
	var got sample
	if err := Read(path, &got); err == nil || !strings.Contains(err.Error(), "f.yaml: no such file") {
		t.Errorf("a missing file gave %v", err)
	}
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte("strict: true\r\n") {
		utf16 = append(utf16, c, 0)
	}
	if err := os.WriteFile(path, utf16, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Read(path, &got); err != nil || got.Strict == nil || !*got.Strict {
		t.Errorf("UTF-16 gave %+v, %v", got, err)
	}
	if err := os.Truncate(path, MaxSize+1); err != nil {
		t.Fatal(err)
	}
	if err := Read(path, &got); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("a large file gave %v", err)
	}
}

func TestProseKeepsANumberSign(t *testing.T) {
	for text, want := range map[string]string{
		"note: #4711\nid: a #1\n":           "#4711",
		"id: a #1\nnote: see #12, then #13": "see #12, then #13",
		"note: why # 4 reasons\nid: a":      "why",
		"note: 'why' #4\nid: a":             "why",
	} {
		var got struct {
			ID   string `yaml:"id"`
			Note string `yaml:"note" prose:"true"`
		}
		if err := Decode("f.yaml", []byte(text), &got); err != nil || got.Note != want || got.ID != "a" {
			t.Errorf("%q: got %+v, %v; want %q", text, got, err, want)
		}
	}
}
