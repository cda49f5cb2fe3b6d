package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"
)

func TestTableIsCurrent(t *testing.T) {
	want, err := buildTable()
	if err != nil {
		t.Fatal(err)
	}
	packed, err := os.ReadFile("../codes.txt.gz")
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
		t.Errorf(`codes.txt.gz is stale (%v); run "go generate ./internal/knowledge"`, err)
	}
}

func TestBadRowNamesItsLine(t *testing.T) {
	_, err := extraRows("[bugcheck]\n9f GOOD\nzz BAD\n")
	if want := "extra.txt:3: want a hexadecimal code and a name, below a [kind]"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
