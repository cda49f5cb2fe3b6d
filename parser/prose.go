package parser

// isProse spares most lines of ordinary text the lexer and the sieve. It accepts
// those that the lexer would cut short after plain words alone, which no grammar takes.
func (v *vocabulary) isProse(text []byte) bool {
	start := 0
	for range maxStrangers {
		end := skipWord(text, start)
		if end == len(text) || text[end] != ' ' || skip(text, start, isHexChar) == end || text[start] <= '9' {
			return false
		}
		if start == 0 && v.opens[v.word(text[:end])] {
			return false
		}
		start = end + 1
	}
	return true
}
