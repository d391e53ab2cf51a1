//go:build !linux

package pool

import (
	"errors"
	"os"
	"os/exec"
)

func startWorker(cmd *exec.Cmd) error { return cmd.Start() }

// executable returns the path of the running binary.
func executable() (string, error) { return os.Executable() }

// newStatusPageFile returns an empty temporary file that has been unlinked already.
func newStatusPageFile() (*os.File, error) {
	f, err := os.CreateTemp("", "sandbox")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
