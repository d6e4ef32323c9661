package testbed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// A Process is a server that the stack has started.
type Process struct {
	name   string
	log    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// start runs one of the stack's programs, with its output in <name>.log.
func (s *Stack) start(name, program string, env []string, args ...string) (*Process, error) {
	p := &Process{name: name, log: filepath.Join(s.Dir, name+".log"), exited: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // The child has its own descriptor.

	p.cmd = exec.Command(s.Program(program), args...) //nolint:noctx // Stop ends it, not the context of the start.
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.Dir, append(os.Environ(), env...), log, log
	p.cmd.SysProcAttr = dieWithParent()
	started := make(chan error)
	go func() {
		// The child dies with the thread that started it: https://go.dev/issue/27505
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- p.cmd.Start()
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot start %s; run make tools build: %w", name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = append(s.processes, p)
	return p, nil
}

// Kill ends the process at once. The stack keeps no data worth a clean exit.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Terminate ends the process as a kubelet would.
func (p *Process) Terminate() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		p.Kill()
	}
}

// Signal sends the process a signal.
func (p *Process) Signal(s os.Signal) error {
	err := p.cmd.Process.Signal(s)
	if errors.Is(err, os.ErrProcessDone) {
		<-p.exited
		return fmt.Errorf("%s has ended (%s); see %s", p.name, p.cmd.ProcessState, p.log)
	}
	return err
}

// PeakMemory is the most bytes that the process has had resident.
func (p *Process) PeakMemory() (uint64, error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return status.VmHWM, err
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// await waits for a check to pass, and gives up if the process exits.
func (p *Process) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := Eventually(ctx, check)
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return fmt.Errorf("%s did not become ready: %w\n%s ends with:\n%s", p.name, err, p.log, strings.Join(lines[max(len(lines)-10, 0):], "\n"))
}

// Eventually repeats a check until it passes or the context ends, and then
// returns its last error.
func Eventually(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(200 * time.Millisecond):
		}
	}
}

var usedPorts sync.Map

// freePort picks a loopback port below the range that outgoing connections use.
func freePort() string {
	for {
		port := strconv.Itoa(20000 + rand.N(12000))
		if _, used := usedPorts.LoadOrStore(port, true); used {
			continue
		}
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil { //nolint:noctx // Binding does not block.
			_ = l.Close()
			return port
		}
	}
}
