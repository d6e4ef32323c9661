package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A daemon is the background process that keeps the stack running. It holds a
// lock on its pid file, so a pid left by a crash is never signalled.
type daemon struct {
	work string
}

func (d daemon) envFile() string { return filepath.Join(d.work, "env") }

// lock takes the pid file. It returns the daemon's pid instead if that has it.
func (d daemon) lock() (*os.File, int, error) {
	f, err := os.OpenFile(filepath.Join(d.work, "stack.pid"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, 0, err
	}
	if syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		return f, 0, nil
	}
	text, err := io.ReadAll(f)
	pid, parseErr := strconv.Atoi(string(text))
	return nil, pid, errors.Join(err, parseErr, f.Close())
}

// running returns the daemon's pid, or zero.
func (d daemon) running() (int, error) {
	f, pid, err := d.lock()
	if f != nil {
		err = f.Close()
	}
	return pid, err
}

func (d daemon) up(ctx context.Context) error {
	pid, err := d.running()
	if err == nil && pid == 0 {
		err = d.spawn(ctx)
	}
	if err == nil {
		fmt.Println("The stack is up. Use it with: . .work/env\nStop it with: make down")
	}
	return err
}

// spawn starts the daemon, and relays its output until it closes the pipe.
func (d daemon) spawn(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(d.envFile()); err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "serve") //nolint:noctx // It outlives this process.
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{w}, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Start(), w.Close()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	if _, err := io.Copy(os.Stdout, r); err != nil {
		return err
	}
	if _, err := os.Stat(d.envFile()); err != nil {
		return errors.New("the stack did not start; its logs are in .work/up")
	}
	return nil
}

func (d daemon) serve(ctx context.Context) error {
	const pipe = 3
	syscall.CloseOnExec(pipe)
	progress := os.NewFile(pipe, "progress")
	pidFile, _, err := d.lock()
	if pidFile == nil {
		return errors.Join(errors.New("the stack is running already"), err)
	}
	defer pidFile.Close() //nolint:errcheck // Only the lock matters.
	if err := os.WriteFile(pidFile.Name(), []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}

	s, err := testbed.Start(ctx, testbed.Options{Dir: filepath.Join(d.work, "up"), Progress: progress, Packaged: true})
	var m *testbed.Monitoring
	if err == nil {
		defer s.Stop()
		err = s.CreateDefaults(ctx, s.RulerURL)
	}
	if err == nil {
		m, err = s.StartMonitoring(ctx)
	}
	if err != nil {
		_, _ = fmt.Fprintln(progress, err)
		return err
	}
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	env := fmt.Sprintf(
		"export KUBECONFIG=%s\nexport PATH=%s:%s:\"$PATH\"\nexport RULER_URL=%s\nexport GRAFANA_URL=%s\n",
		quote(s.Kubeconfig), quote(filepath.Join(s.Root, "bin")), quote(filepath.Join(d.work, "bin")),
		quote(s.RulerURL), quote(s.GrafanaURL))
	env += fmt.Sprintf(
		"export PROMETHEUS_URL=%s\nexport VICTORIAMETRICS_URL=%s\nexport VMALERT_URL=%s\nexport ALERTMANAGER_URL=%s\n",
		quote(m.PrometheusURL), quote(m.VictoriaMetricsURL), quote(m.VMAlertURL), quote(m.AlertmanagerURL))
	if err := errors.Join(os.WriteFile(d.envFile(), []byte(env), 0o600), progress.Close()); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (d daemon) down(ctx context.Context) error {
	pid, err := d.running()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if pid != 0 {
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if err := testbed.Eventually(ctx, func() error {
			if pid, err := d.running(); err != nil || pid == 0 {
				return err
			}
			return fmt.Errorf("process %d does not end", pid)
		}); err != nil {
			return err
		}
	}
	fmt.Println("The stack is down.")
	return os.RemoveAll(d.envFile())
}
