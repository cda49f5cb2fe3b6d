//go:build !(windows && (amd64 || arm64))

package snapshot

import (
	"fmt"
	"runtime"
)

// Open returns the system's API, or an error that wraps [ErrUnsupported].
func Open() (API, error) {
	return nil, fmt.Errorf("%w, and this is dumpscan for %s/%s", ErrUnsupported, runtime.GOOS, runtime.GOARCH)
}
