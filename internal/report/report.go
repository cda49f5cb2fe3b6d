// Package report prints diagnoses, one file to a format. Printers decide nothing:
// what is reported, and in which order, is settled before they run.
package report

import "github.com/dumpscan/dumpscan"

// Input is the outcome for one input. An input that could not be read has an Error
// and an empty report; one that was cut short has both an Error and what it held.
type Input struct {
	dumpscan.Report
	Error string `json:"error,omitempty"`
}

// Options adjusts the printers.
type Options struct {
	Color, Verbose bool
}
