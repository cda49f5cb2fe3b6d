package dumpscan_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/dumpscan/dumpscan"
)

func ExampleAnalyze() {
	file, err := os.Open("testdata/logs/crashes/null-field-read.log")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	report, err := dumpscan.Analyze(context.Background(), file, dumpscan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.Severity, f.Pattern, "in", f.Blame.Module, "at line", f.Evidence[0].Line)
		fmt.Println("next:", f.Next[0])
	}
	// Output:
	// error null-pointer in posting at line 48
	// next: .ecxr; kv
}
