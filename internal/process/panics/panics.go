// Package panics keeps a bug in an extra, such as the status page or a reload, from ending the process, and /health with it.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch runs task and returns its error. If task panics, Catch returns the cause and the stack as an error.
func Catch(task func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug, which is worth reporting: %v\n%s", cause, debug.Stack())
		}
	}()
	return task()
}
