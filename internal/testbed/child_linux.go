package testbed

import "syscall"

// childAttributes keeps Ctrl-C from a child, so that its parent stops things in order,
// and ends the child with a parent that is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
