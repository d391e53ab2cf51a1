package tool

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/scheduler/scheduler/condition"
)

// The functions here take a real path and follow no link in any part of it, so
// what they reach is what was permitted, whatever has been renamed since.

var (
	errSwapped = errors.New("part of the path became a link after it was checked")
	errFolder  = errors.New("it is a folder; list it with fs.glob")
	errSpecial = errors.New("it is a pipe, socket or device, and only regular files can be read")
)

// uninterrupted repeats a system call that a signal cut short.
func uninterrupted[T any](call func() (T, error)) (T, error) {
	for {
		if v, err := call(); !errors.Is(err, unix.EINTR) {
			return v, err
		}
	}
}

func openAt(folder int, name string, flags int) (int, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(folder, name, flags|unix.O_CLOEXEC, 0) })
	if errors.Is(err, unix.ELOOP) {
		err = errSwapped
	}
	return fd, err
}

func statAt(folder int, name string) (unix.Stat_t, error) {
	st, err := uninterrupted(func() (st unix.Stat_t, err error) {
		err = unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		return st, err
	})
	if err == nil && st.Mode&unix.S_IFMT == unix.S_IFLNK {
		err = errSwapped
	}
	return st, err
}

func openParent(path string) (folder int, name string, err error) {
	dir, name := filepath.Split(path)
	folder, err = openFolder(dir)
	return folder, cmp.Or(name, "."), err
}

func statReal(path string) (unix.Stat_t, error) {
	folder, name, err := openParent(path)
	if err != nil {
		return unix.Stat_t{}, err
	}
	defer unix.Close(folder)
	return statAt(folder, name)
}

// ReadFile reads a regular file of up to 8 MB.
func ReadFile(path string) ([]byte, error) {
	folder, name, err := openParent(path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(folder)
	// Look before opening, since merely opening a device or a pipe has effects.
	st, err := statAt(folder, name)
	if err == nil {
		err = readable(&st)
	}
	if err != nil {
		return nil, err
	}
	fd, err := openAt(folder, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if err = unix.Fstat(fd, &st); err == nil {
		err = readable(&st)
	}
	if err != nil {
		return nil, err
	}
	return readAll(descriptor(fd), st.Size)
}

func readable(st *unix.Stat_t) error {
	switch {
	case st.Mode&unix.S_IFMT == unix.S_IFDIR:
		return errFolder
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		return errSpecial
	case st.Size > condition.MaxResult:
		return condition.ErrTooLarge
	}
	return nil
}

// descriptor reads without Go's poller, which would wait for ever on a kernel
// file that looks regular and has nothing to say.
type descriptor int

func (fd descriptor) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(fd), p) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}
