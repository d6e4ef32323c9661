package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	name string
	log  string
	// stopping is closed when somebody ends the process on purpose, and exited when
	// it has ended and will not be started again.
	stopping, exited chan struct{}
	stop             func()

	mu  sync.Mutex
	cmd *exec.Cmd
	// restart is set if the process is started again when it exits by itself, and
	// crashes has the exit status of each such exit.
	restart bool
	crashes []string
}

// start runs one of the stack's programs, with its output in <name>.log.
func (s *Stack) start(name, program string, env []string, args ...string) (*Process, error) {
	p := &Process{
		name: name, log: filepath.Join(s.Dir, name+".log"), stopping: make(chan struct{}), exited: make(chan struct{}),
	}
	p.stop = sync.OnceFunc(func() { close(p.stopping) })
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	command := func() *exec.Cmd {
		cmd := exec.Command(s.Program(program), args...) //nolint:noctx // Stop ends it, not the start's context.
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, append(os.Environ(), env...), log, log
		cmd.SysProcAttr = dieWithParent()
		return cmd
	}
	started := make(chan error)
	go func() {
		// The child dies with the thread that started it: https://go.dev/issue/27505
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		defer log.Close() //nolint:errcheck // Nothing is buffered.
		err := p.launch(command())
		if started <- err; err == nil {
			p.supervise(command, log)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot start %s; run make tools build: %w", name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = append(s.processes, p)
	return p, nil
}

// launch starts a command, unless the process is being ended.
func (p *Process) launch(cmd *exec.Cmd) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isStopping() {
		return os.ErrProcessDone
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	return nil
}

func (p *Process) isStopping() bool {
	select {
	case <-p.stopping:
		return true
	default:
		return false
	}
}

func (p *Process) current() *exec.Cmd {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd
}

// keepRunning has the process started again whenever it exits by itself, as a
// kubelet does for a container.
func (p *Process) keepRunning() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.restart = true
}

// supervise returns when the process has ended for good. Like a kubelet, it makes
// the first restart at once, and waits longer before each later one.
func (p *Process) supervise(command func() *exec.Cmd, log io.Writer) {
	for delay := time.Duration(0); ; delay = min(2*delay+time.Second, time.Minute) {
		cmd := p.current()
		_ = cmd.Wait()
		p.mu.Lock()
		again := p.restart && !p.isStopping()
		if again {
			p.crashes = append(p.crashes, cmd.ProcessState.String())
		}
		p.mu.Unlock()
		if !again {
			return
		}
		_, _ = fmt.Fprintf(log, "%s exited by itself (%s), and is started again\n", p.name, cmd.ProcessState)
		select {
		case <-p.stopping:
		case <-time.After(delay):
		}
		if p.launch(command()) != nil {
			return
		}
	}
}

// Crashed fails if a process has exited by itself and been started again. A
// test suite calls it at its end, so that a restart hides no crash.
func (s *Stack) Crashed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []error
	for _, p := range s.processes {
		p.mu.Lock()
		if len(p.crashes) > 0 {
			exits := strings.Join(p.crashes, ", ")
			all = append(all, fmt.Errorf("%s exited by itself (%s); see %s", p.name, exits, p.log))
		}
		p.mu.Unlock()
	}
	return errors.Join(all...)
}

// Kill ends the process at once, and for good. The stack keeps no data worth a
// clean exit.
func (p *Process) Kill() {
	p.stop()
	_ = p.current().Process.Kill()
	<-p.exited
}

// Terminate ends the process for good, as a kubelet would.
func (p *Process) Terminate() {
	p.stop()
	_ = p.current().Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		p.Kill()
	}
}

// Signal sends the process a signal, such as SIGSTOP. To end it, use Kill or Terminate.
func (p *Process) Signal(s os.Signal) error {
	err := p.current().Process.Signal(s)
	if errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("%s has ended; see %s", p.name, p.log)
	}
	return err
}

// PeakMemory is the most bytes that the process has had resident since it last started.
func (p *Process) PeakMemory() (uint64, error) {
	proc, err := procfs.NewProc(p.current().Process.Pid)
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
	return fmt.Errorf("%s did not become ready: %w\n%s ends with:\n%s", p.name, err, p.log,
		strings.Join(lines[max(len(lines)-10, 0):], "\n"))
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
