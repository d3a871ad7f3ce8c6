//go:build !linux

package testbed

import "syscall"

// childAttributes leaves a child in our process group, since nothing else here would end it with us.
func childAttributes() *syscall.SysProcAttr { return nil }
