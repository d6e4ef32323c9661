package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/cli"
)

// asCommand is the variable that makes the test binary behave as kubectl-slo.
const asCommand = "KUBECTL_SLO_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// command runs kubectl-slo as a process of its own, with no cluster in reach.
func command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "KUBECONFIG="+os.DevNull)
	return cmd
}

// A read from a pipe ignores the context, so only main's timer can end these commands.
func TestASignalEndsACommandThatIsBlocked(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{
		"convert": syscall.SIGTERM, "render": syscall.SIGINT, "validate": syscall.SIGTERM,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var stderr strings.Builder
			cmd := command(ctx, name, "-")
			cmd.Stderr = &stderr
			stdin, err := cmd.StdinPipe()
			if err == nil {
				err = cmd.Start()
			}
			if err == nil {
				// This is more than a pipe holds, so it returns only once the command is reading.
				_, err = stdin.Write(make([]byte, 1<<20))
			}
			if err == nil {
				err = cmd.Process.Signal(signal)
			}
			if err != nil {
				t.Fatal(err)
			}
			err = cmd.Wait()
			if cmd.ProcessState.ExitCode() != cli.ExitFailed || !strings.Contains(stderr.String(), "signal") {
				t.Errorf("ended with %v and %q", err, stderr.String())
			}
		})
	}
}

const (
	nativeSLO = `---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: NAME, namespace: shop}
spec:
  forProvider:
    target: 99.9
    indicator:
      ratio:
        errors: http_requests_total{job="NAME",code=~"5.."}
        total: http_requests_total{job="NAME"}
`
	pyrraSLO = `---
apiVersion: pyrra.dev/v1alpha1
kind: ServiceLevelObjective
metadata: {name: NAME, namespace: shop}
spec:
  target: "99.9"
  window: 4w
  indicator:
    ratio:
      errors: {metric: 'http_requests_total{job="NAME",code=~"5.."}'}
      total: {metric: 'http_requests_total{job="NAME"}'}
`
	slothSLO = `---
version: prometheus/v1
service: NAME
slos:
  - name: requests
    objective: 99.9
    sli:
      events:
        error_query: sum(rate(http_requests_total{job="NAME",code=~"5.."}[{{.window}}]))
        total_query: sum(rate(http_requests_total{job="NAME"}[{{.window}}]))
    alerting: {name: Burn, page_alert: {labels: {severity: page}}, ticket_alert: {labels: {severity: ticket}}}
`
	openSLO = `---
apiVersion: openslo/v1
kind: SLI
metadata: {name: NAME}
spec:
  ratioMetric:
    counter: true
    bad: {metricSource: {type: Prometheus, spec: {query: 'http_requests_total{job="NAME",code=~"5.."}'}}}
    total: {metricSource: {type: Prometheus, spec: {query: 'http_requests_total{job="NAME"}'}}}
---
apiVersion: openslo/v1
kind: SLO
metadata: {name: NAME}
spec: {service: NAME, indicatorRef: NAME, timeWindow: [{duration: 28d}], objectives: [{target: 0.999}]}
`
)

// BenchmarkTenThousandSLOs reports the time, CPU time and peak resident memory
// of the whole process, as a user would measure them.
func BenchmarkTenThousandSLOs(b *testing.B) {
	for _, c := range []struct{ name, slo, args string }{
		{"render", nativeSLO, "render --cluster eu"},
		{"convert-pyrra", pyrraSLO, "convert"},
		{"convert-sloth", slothSLO, "convert"},
		{"convert-openslo", openSLO, "convert"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var text strings.Builder
			for i := range 10_000 {
				text.WriteString(strings.ReplaceAll(c.slo, "NAME", fmt.Sprint("service-", i)))
			}
			file := filepath.Join(b.TempDir(), "slos.yaml")
			if err := os.WriteFile(file, []byte(text.String()), 0o600); err != nil {
				b.Fatal(err)
			}
			var cpu time.Duration
			var peak int64
			for b.Loop() {
				var stderr strings.Builder
				cmd := command(b.Context(), append(strings.Fields(c.args), file)...)
				cmd.Stderr = &stderr
				if err := cmd.Run(); err != nil {
					b.Fatalf("%v: %.1000s", err, stderr.String())
				}
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				peak = max(peak, peakBytes(cmd.ProcessState))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
		})
	}
}

func peakBytes(p *os.ProcessState) int64 {
	peak := p.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
