package procgroup

import (
	"os"

	"golang.org/x/sys/unix"
)

// living lists the wanted processes that have not exited.
func living(wanted func(pid int) bool) (pids []int, err error) {
	const zombie = 5 // SZOMB in <sys/proc.h>
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		if p := &all[i].Proc; p.P_stat != zombie && p.P_pid > 0 && wanted(int(p.P_pid)) {
			pids = append(pids, int(p.P_pid))
		}
	}
	return pids, err
}

func self() (string, error) { return os.Executable() }
