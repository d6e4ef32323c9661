package packaged

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A step is a block of commands, and the block of their output if one follows.
var step = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// tutorial runs the commands of docs/tutorial.md. This stack stands in for make up and make down.
func (s site) tutorial(t *testing.T) {
	t.Parallel()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port) //nolint:forcetypeassert // It is a TCP listener.
	page := strings.ReplaceAll(s.read(t, "docs/tutorial.md"), "9099", port)

	dir, checked := t.TempDir(), 0
	shell := func(ctx context.Context, script string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "RULER_URL="+s.RulerURL,
			"KUBECACHEDIR="+filepath.Join(s.Dir, "kubectl-cache"),
			"PATH="+filepath.Join(s.Root, "bin")+":"+filepath.Join(s.Root, ".work", "bin")+":"+os.Getenv("PATH"))
		return cmd
	}
	for _, m := range step.FindAllStringSubmatch(page, -1) {
		switch script := m[1]; {
		case strings.Contains(script, "make up"), strings.Contains(script, "make down"):
		case script == "kubectl slo ui\n":
			servesPage(t, shell, "exec kubectl slo ui --no-browser", "default/cart/availability")
		default:
			out, err := shell(t.Context(), script).CombinedOutput()
			if err != nil {
				t.Fatalf("%s%s%v", script, out, err)
			}
			for line := range strings.Lines(m[2]) {
				if checked++; !linePattern(line).Match(out) {
					t.Errorf("%sprints:\n%s\nwhich lacks: %s", script, out, line)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no output to check")
	}
}

// linePattern matches a whole line, with any spacing, and with any text in place of "…".
func linePattern(line string) *regexp.Regexp {
	words := regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))
	return regexp.MustCompile("(?m)^ *" +
		strings.NewReplacer(" … ", " .*", " …", ".*", " ", " +").Replace(words) + " *$")
}

// servesPage starts a command that prints a URL, reads that page, and stops the command.
func servesPage(t *testing.T, shell func(context.Context, string) *exec.Cmd, script, want string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	cmd := shell(ctx, script)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	out, err := cmd.StdoutPipe()
	must(t, errors.Join(err, cmd.Start()))
	url, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	eventually(t, func() error { return contains(get(t, strings.TrimSpace(url)), want) })
	stop()
	_ = cmd.Wait() // It was interrupted.
}
