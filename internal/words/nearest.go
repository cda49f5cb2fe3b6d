package words

import "strings"

// Nearest returns the candidate that a mistyped word was probably meant to be, or "".
func Nearest(word string, candidates []string) string {
	const longest = 100
	word = strings.ToLower(word)
	if len(word) > longest {
		return ""
	}
	best, least := "", len(word)/3+2
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		d := distance(word, lower)
		if len(word) >= 4 && strings.Contains(lower, word) {
			d = min(d, 2)
		}
		if d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance is the number of single-byte edits between two words.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
