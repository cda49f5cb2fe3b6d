package dumpscan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/dumpscan/dumpscan"
)

var (
	splices   = flag.Uint64("splices", 1500, "how many spliced logs to analyse")
	firstSeed = flag.Uint64("first-splice", 0, "the seed of the first")
	hexNumber = regexp.MustCompile(`\b[0-9a-f]+\b`)
)

// splice edits real lines together as a careless paste might, and worse. That reaches
// more of the assembler's and detectors' states than changing bytes does.
func splice(random *rand.Rand, logs [][]string) string {
	lines := slices.Clone(logs[random.IntN(len(logs))])
	for range 1 + random.IntN(6) {
		at := random.IntN(len(lines))
		from := lines
		switch random.IntN(6) {
		case 0:
			lines = append(slices.Delete(lines, at, min(len(lines), at+1+random.IntN(4))), "")
		case 1:
			lines[at] = lines[at][:random.IntN(len(lines[at])+1)]
		case 2:
			extreme := []string{"0", "00000000", "ffffffff", "99999999999"}[random.IntN(4)]
			lines[at] = hexNumber.ReplaceAllStringFunc(lines[at], func(number string) string { return []string{number, extreme}[random.IntN(2)] })
		case 3, 4:
			from = logs[random.IntN(len(logs))]
			fallthrough
		default:
			start := random.IntN(len(from))
			lines = slices.Insert(lines, at, slices.Clone(from[start:min(len(from), start+1<<random.IntN(7))])...)
		}
	}
	return strings.Join(lines, "\n")
}

func TestSplicedLogsKeepTheContract(t *testing.T) {
	var logs [][]string
	for _, log := range testLogs(t) {
		logs = append(logs, strings.Split(string(log.text), "\n"))
	}
	for seed := *firstSeed; seed < *firstSeed+*splices; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			defer func() {
				if fault := recover(); fault != nil {
					t.Errorf("%v\n%s", fault, debug.Stack())
				}
			}()
			text := splice(rand.New(rand.NewPCG(seed, 0)), logs)
			if report, _ := dumpscan.Analyze(t.Context(), strings.NewReader(text), dumpscan.Options{}); report != nil {
				checkContract(t, report)
			}
		})
	}
}
