//go:build !windows

package logtext

import "os"

// createSpool returns a private file that has no name, so that it is gone
// however the program ends.
func createSpool() (*os.File, error) {
	file, err := os.CreateTemp("", "dumpscan-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
