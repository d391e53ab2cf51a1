package procgroup

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// living lists the wanted processes that have not exited.
func living(wanted func(pid int) bool) (pids []int, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if wanted(pid) && !exited(pid) {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// exited is false for a zombie with other threads, which still hold its files.
func exited(pid int) bool {
	const state, threads = 0, 17 // among the fields after the name
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	return err != nil || len(fields) <= threads || fields[state] == "Z" && (fields[threads] == "0" || fields[threads] == "1")
}

// self is this very program, even if its file has been replaced.
func self() (string, error) { return "/proc/self/exe", nil }
