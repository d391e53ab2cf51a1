package pool

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a worker's timers may be. Each time a worker wakes, Go's monitor thread begins to
// poll every 20 µs, and takes the processor from others to do so. No timer of a worker needs to be that exact.
const timerSlack = time.Millisecond

// startWorker starts cmd with [timerSlack], which a process takes from the thread that starts it.
func startWorker(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setTimerSlack(timerSlack)
	defer setTimerSlack(0)
	return cmd.Start()
}

// setTimerSlack sets that of this thread. Zero means the one that it began with.
func setTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) //nolint:gosec // It is not negative. A failure costs only speed.
}

// executable returns a path to the running binary that holds even after an upgrade has replaced its file.
func executable() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err != nil {
		return "", fmt.Errorf("find this program (is /proc mounted?): %w", err)
	}
	return self, nil
}

// newStatusPageFile returns an empty file that exists only in memory.
func newStatusPageFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "sandbox"), nil //nolint:gosec // A descriptor is not negative.
}
