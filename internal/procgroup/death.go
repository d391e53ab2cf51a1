package procgroup

import (
	"os/exec"
	"syscall"
)

// deathScript waits for the end of its input, and then runs its arguments.
const deathScript = `trap '' HUP INT TERM; read _; exec "$@"`

// AfterDeath arranges for cmd to run once this process has died, unless stop was called first.
// Of cmd it takes the arguments, the environment and the stderr.
//
// Until then a shell waits on a pipe that only this process holds open. The kernel closes that
// at its death, and never because it is slow or stopped. So cmd may rely on its being dead.
// The caller must keep stop until it calls it, or the garbage collector would close the pipe.
func AfterDeath(cmd *exec.Cmd) (stop func(), err error) {
	shell := exec.Command("/bin/sh", append([]string{"-c", deathScript, "sh"}, cmd.Args...)...)
	shell.Env = cmd.Env
	shell.Stderr = cmd.Stderr
	// In a session of its own, it survives the killing of our whole process group.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := shell.StdinPipe(); err != nil { // the Cmd holds our end open until Wait
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = shell.Process.Kill()
		_ = shell.Wait() // its error only says that it was killed
	}, nil
}
