// Package logtext turns the bytes of a saved or pasted log into clean numbered
// lines. It undoes compression, encodings, and the damage that blogs, mail,
// Markdown and CI systems do to text.
package logtext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	// DefaultMaxSize limits an input, once decompressed.
	DefaultMaxSize = 8 << 30
	// MaxLine is the length above which a line is skipped.
	MaxLine = 1 << 20
	// chunkSize is large enough to hide the cost of handing a chunk to another
	// goroutine, and small enough for the chunk to stay in a core's cache.
	chunkSize = 128 << 10
)

// Chunk is a run of whole lines in an 8-bit encoding.
type Chunk struct {
	Text []byte
	// First is the number of its first line.
	First int
}

// Source reads one input as chunks, and can read any line again afterwards.
type Source struct {
	// Cleaner repairs this input's lines. It is ready after the first chunk.
	Cleaner Cleaner
	// Overlong holds the numbers of the lines that were skipped for their length.
	Overlong []int

	in       io.Reader
	release  func()
	decoding bool
	carry    []byte // read, and not yet part of a chunk
	err      error  // what ended the input, once the carry is used up
	lines    int
	store    store
}

// Open starts reading r. It refuses a plain file over maxSize without reading it.
// progress, if not nil, is told how many bytes each read took from r.
func Open(r io.Reader, maxSize int64, progress func(bytes int)) (*Source, error) {
	s := &Source{}
	var size int64
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if at, err := file.Seek(0, io.SeekCurrent); err == nil {
				s.store.file, s.store.fileAt, size = file, at, info.Size()-at
			}
		}
	}
	if progress != nil {
		r = progressReader{r, progress}
	}
	in, release, compressed, err := unpack(r)
	if err != nil {
		return nil, err
	}
	if compressed {
		s.store.file = nil
	} else if size > maxSize {
		return nil, tooLarge(maxSize)
	}
	s.in, s.release = &limitedReader{in, maxSize, maxSize}, release
	return s, nil
}

// Lines returns the number of lines read so far.
func (s *Source) Lines() int { return s.lines }

// Close frees the source's temporary file. It does not close the input.
func (s *Source) Close() error {
	s.release()
	return s.store.close()
}

// Next returns the next chunk, which it builds in buf. At the end it returns
// io.EOF, or the error that cut the input short.
func (s *Source) Next(buf []byte) (Chunk, error) {
	buf = s.fill(append(buf[:0], s.carry...), chunkSize)
	s.carry = s.carry[:0]
	if !s.decoding && (needsDecoding(buf) || s.lines == 0 && endsLinesWithCR(buf)) {
		buf = s.startDecoding(buf)
	}
	if len(buf) == 0 {
		return Chunk{}, s.err
	}
	if s.lines == 0 {
		if isBinary(buf) {
			return Chunk{}, errBinary
		}
		if s.err != nil { // the whole input, as a paste is
			if mended := unwrap(buf); mended != nil {
				buf = mended
				s.store.diverge()
			}
		}
		s.Cleaner = newCleaner(buf)
	}
	if bytes.IndexByte(buf, '\n') < 0 {
		buf = s.fill(buf, MaxLine+1)
		if len(buf) > MaxLine && bytes.IndexByte(buf, '\n') < 0 {
			buf = s.skipLine(buf)
		}
	}
	if s.err == nil {
		end := bytes.LastIndexByte(buf, '\n') + 1
		s.carry = append(s.carry, buf[end:]...)
		buf = buf[:end]
	}
	chunk := Chunk{Text: buf, First: s.lines + 1}
	s.lines += bytes.Count(buf, []byte{'\n'})
	if buf[len(buf)-1] != '\n' {
		s.lines++
	}
	return chunk, s.store.add(chunk)
}

// fill reads until buf holds size bytes or the input ends.
func (s *Source) fill(buf []byte, size int) []byte {
	for len(buf) < size && s.err == nil {
		if len(buf) == cap(buf) {
			// Growing in steps spares a small log a whole chunk's memory.
			buf = slices.Grow(buf, min(max(3*len(buf), 16<<10), size-len(buf)))
		}
		var n int
		n, s.err = s.in.Read(buf[len(buf):min(size, cap(buf))])
		buf = buf[:len(buf)+n]
	}
	return buf
}

// startDecoding puts a decoder in front of raw and the rest of the input.
func (s *Source) startDecoding(raw []byte) []byte {
	rest := s.in
	if s.err != nil {
		rest = failedReader{s.err}
	}
	s.in = newDecoder(io.MultiReader(bytes.NewReader(bytes.Clone(raw)), rest))
	s.decoding, s.err = true, nil
	s.store.diverge()
	return s.fill(raw[:0], chunkSize)
}

// skipLine drops the line that fills buf, and returns an empty line in its place
// followed by whatever was read beyond it.
func (s *Source) skipLine(buf []byte) []byte {
	s.Overlong = append(s.Overlong, s.lines+1)
	s.store.diverge()
	for s.err == nil {
		buf = s.fill(buf[:0], chunkSize)
		if end := bytes.IndexByte(buf, '\n'); end >= 0 {
			return append(buf[:0], buf[end:]...)
		}
	}
	return append(buf[:0], '\n')
}

// Each calls yield with every line of the chunk and its number. A lone carriage
// return splits a line without changing the number, as in most tools' counts.
func (c Chunk) Each(yield func(number int, line []byte)) {
	number, hasCR := c.First, bytes.IndexByte(c.Text, '\r') >= 0
	for text := c.Text; len(text) > 0; number++ {
		line := text
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			line, text = text[:end], text[end+1:]
		} else {
			text = nil
		}
		for len(line) > 0 {
			end := -1
			if hasCR {
				end = bytes.IndexByte(line, '\r')
			}
			if end < 0 {
				yield(number, line)
				break
			}
			yield(number, line[:end])
			line = line[end+1:]
		}
	}
}

// Reread returns the clean text of the numbered lines. Blank lines are left out.
func (s *Source) Reread(numbers []int) (map[int]string, error) {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	texts := make(map[int]string, len(numbers))
	for len(numbers) > 0 {
		if numbers[0] < 1 || numbers[0] > s.lines {
			numbers = numbers[1:]
			continue
		}
		chunk, next, err := s.store.load(numbers[0])
		if err != nil {
			return nil, fmt.Errorf("reading the cited lines again: %w", err)
		}
		count, _ := slices.BinarySearch(numbers, next)
		chunk.Each(func(number int, line []byte) {
			if _, wanted := slices.BinarySearch(numbers[:count], number); !wanted {
				return
			}
			if clean, _ := s.Cleaner.Clean(line); len(clean) > 0 && texts[number] == "" {
				texts[number] = string(clean)
			}
		})
		numbers = numbers[count:]
	}
	return texts, nil
}

// ReadText decodes a whole small file, such as a config that PowerShell saved as
// UTF-16. It changes only the encoding.
func ReadText(r io.Reader, maxSize int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	}
	if int64(len(raw)) > maxSize {
		return nil, errors.New("the file is over the limit of " + formatSize(maxSize))
	}
	text, err := io.ReadAll(newDecoder(bytes.NewReader(raw)))
	return toUTF8(text), err
}

// ReadPacked is [ReadText] for a file that may be compressed.
func ReadPacked(r io.Reader, maxSize int64) ([]byte, error) {
	in, release, _, err := unpack(r)
	if err != nil {
		return nil, err
	}
	defer release()
	return ReadText(in, maxSize)
}
