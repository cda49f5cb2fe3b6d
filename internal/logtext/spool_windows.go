package logtext

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createSpool returns a file in the user's temporary folder that Windows deletes
// however the program ends.
func createSpool() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "dumpscan-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
