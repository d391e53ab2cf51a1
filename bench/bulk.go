package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// bulk times the commands that move twice as many schedules as are due in a burst: 100,000 by default.
func bulk(l *lab) {
	n := 2 * l.due
	s := l.server()
	var written bytes.Buffer
	for i := range n {
		fmt.Fprintf(&written, bulkEntry, i, i/100, counter)
	}
	file := filepath.Join(l.dir, "bulk.yaml")
	check(os.WriteFile(file, written.Bytes(), 0o600))

	s.timeCommand(fmt.Sprintf("apply creates %d schedules", n), "apply", file)
	expect("schedules stored", one[int](s.db, `SELECT count(*) FROM scheduler.schedules`), n)

	exported := s.timeCommand("export prints them", "export")
	expect("schedules exported", bytes.Count(exported, []byte("\nsessionID: ")), n)

	check(os.WriteFile(file, exported, 0o600))
	s.timeCommand("apply of that export changes nothing", "apply", file)
	expect("revisions among the schedules", one[int](s.db, `SELECT count(DISTINCT revision) FROM scheduler.queue`), 1)

	check(os.WriteFile(file, bytes.ReplaceAll(exported, []byte("Take a look."), []byte("Look again.")), 0o600))
	s.timeCommand("apply gives each another prompt", "apply", file)
	expect("schedules updated", one[int](s.db, `SELECT count(*) FROM scheduler.schedules WHERE definition LIKE '%Look again.%'`), n)
}

// bulkEntry takes a schedule's number, its session's number and its code.
const bulkEntry = `- name: check-%d
  sessionID: session-%d
  when: { every: 1d, immediate: false }
  if: { code: %q }
  prompt: Something has changed. Take a look.
`

// resetPeak is what a process's clear_refs takes to forget its peak of resident memory.
const resetPeak = "5"

// timeCommand reports what a command costs, and returns what it printed.
func (s *server) timeCommand(what string, args ...string) (printed []byte) {
	cmd := s.command(args...)
	cmd.Stderr = os.Stderr
	_, serverBefore := s.usage()
	// The kernel keeps the peak, since sampling it would take a tenth of the processor from what is being timed.
	process := fmt.Sprint("/proc/", s.pid)
	check(os.WriteFile(process+"/clear_refs", []byte(resetPeak), 0o600))
	began := time.Now()
	printed = must(cmd.Output())
	took := time.Since(began)
	serverPeak := megabytesIn(process+"/status", "VmHWM")
	_, serverAfter := s.usage()
	ended := cmd.ProcessState
	commandPeak := ended.SysUsage().(*syscall.Rusage).Maxrss / 1024
	report(what, "%.1f s; the command %.1f s of processor and %d MB, the server %.1f s and %.0f MB",
		took.Seconds(), (ended.UserTime() + ended.SystemTime()).Seconds(), commandPeak, (serverAfter - serverBefore).Seconds(), serverPeak)
	return printed
}
