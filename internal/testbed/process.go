// Package testbed runs real programs on loopback, for the tests and the demo only.
package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Process is a running program and all that it has printed.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	exited         chan struct{}
	exitErr        error
}

// Start runs a program with env as its whole environment. The caller must Stop it.
func Start(program string, env []string, args ...string) (*Process, error) {
	return start(childAttributes(), program, env, args...)
}

func start(attributes *syscall.SysProcAttr, program string, env []string, args ...string) (*Process, error) {
	p := &Process{cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env = append([]string{}, env...) // A nil Env would pass on our own environment.
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	p.cmd.SysProcAttr = attributes
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.exitErr = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns what the program has printed there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the program has printed there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Output returns its stdout so far, followed by its stderr.
func (p *Process) Output() string { return p.Stdout() + p.Stderr() }

// Exited is closed once the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Await waits until the output matches pattern, and returns the last submatch.
func (p *Process) Await(ctx context.Context, pattern string) (string, error) {
	expr := regexp.MustCompile(pattern)
	var match []string
	err := Poll(ctx, func() (bool, error) {
		hasExited := false
		select {
		case <-p.exited:
			hasExited = true
		default:
		}
		match = expr.FindStringSubmatch(p.Output())
		if match == nil && hasExited {
			return false, fmt.Errorf("it ended (%s)", p.cmd.ProcessState)
		}
		return match != nil, nil
	})
	if err != nil {
		return "", fmt.Errorf("waiting for %s: %w; it printed:\n%s", filepath.Base(p.cmd.Path), err, p.Output())
	}
	return match[len(match)-1], nil
}

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal)
}

// Stop sends a signal and waits for the program to end, killing it if it takes
// too long. It returns nil for exit code 0, and may be called again.
func (p *Process) Stop(signal os.Signal) error {
	p.Signal(signal)
	kill := time.AfterFunc(30*time.Second, func() { p.Signal(os.Kill) })
	defer kill.Stop()
	<-p.exited
	return p.exitErr
}

// Poll calls check until it reports true or an error, or ctx ends.
func Poll(ctx context.Context, check func() (bool, error)) error {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return check() })
}

// syncBuffer is a buffer that can be read while it is written.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *syncBuffer) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *syncBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// CPUTime returns the processor time that the process has used so far. It works only on Linux.
func (p *Process) CPUTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration // in ticks of 10 ms
	_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[11:13], " "), &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}
