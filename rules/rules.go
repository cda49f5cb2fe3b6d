// Package rules turns YAML rule files into detectors.
package rules

import "github.com/dumpscan/dumpscan/patterns"

// Builtin returns the rules that ship with dumpscan.
func Builtin() []patterns.Detector { return nil }

// Load reads rule files, and folders of them.
func Load(paths ...string) ([]patterns.Detector, error) { return nil, nil }
