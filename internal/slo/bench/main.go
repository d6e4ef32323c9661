// Command bench measures what one SLO's rules cost, beside Sloth's for the same SLO.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"text/tabwriter"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

const slothSpec = `version: prometheus/v1
service: shop
slos:
  - name: checkout
    objective: 99.9
    sli:
      events:
        error_query: sum(rate(http_requests_total{job="checkout",code=~"5.."}[{{.window}}]))
        total_query: sum(rate(http_requests_total{job="checkout"}[{{.window}}]))
    alerting: {name: ErrorBudgetBurn}
`

// minutes is how many evaluations are averaged.
const minutes = 52

// A candidate is one set of rules, and the series whose history they read.
type candidate struct {
	name    string
	groups  []rules.Group
	history []string
	pods    int
}

// A result is per minute of evaluation.
type result struct {
	samples, stored int64
	cpu             time.Duration
}

func main() {
	sloth := flag.String("sloth", "sloth", "path of the sloth program")
	flag.Parse()
	if err := run(context.Background(), *sloth); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, sloth string) error {
	dir, err := os.MkdirTemp("", "slo-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is a temporary folder.

	theirs, err := slothRules(ctx, sloth, dir)
	if err != nil {
		return err
	}
	block, err := slo.Generate(slo.Spec{
		Name: "shop/checkout", Target: 99.9, Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true},
		Indicator: slo.Indicator{Ratio: &slo.Ratio{Errors: `http_requests_total{job="checkout",code=~"5.."}`, Total: `http_requests_total{job="checkout"}`}},
	})
	if err != nil {
		return err
	}
	ours, base := []rules.Group{{Name: "checkout", Rules: block.Rules}}, []string{slo.EventsSeries, slo.ErrorsSeries}

	fmt.Println("99.9 % over 30 days, scraped every 30 s, with a full window of history. Per minute of evaluation:")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "rules of\traw series\tgroups\trules\tsamples read\tsamples fetched\tCPU\t")
	var results []result
	for i, c := range []candidate{
		{"Sloth", theirs, []string{"slo:sli_error:ratio_rate5m"}, 50},
		{"provider-slo", ours, base, 50},
		{"provider-slo", ours, base, 500},
	} {
		fmt.Fprintf(os.Stderr, "  simulating %s with %d series\n", c.name, 2*c.pods)
		r, err := measure(ctx, filepath.Join(dir, fmt.Sprint(i)), c)
		if err != nil {
			return err
		}
		results = append(results, r)
		count := 0
		for _, g := range c.groups {
			count += len(g.Rules)
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\t\n", c.name, 2*c.pods, len(c.groups), count, r.samples, r.stored, r.cpu.Round(100*time.Microsecond))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	them, us, large := results[0], results[1], results[2]
	fmt.Printf("Sloth reads %.1f times the samples, fetches %.1f times as many, and takes %.1f times the CPU.\n",
		float64(them.samples)/float64(us.samples), float64(them.stored)/float64(us.stored), float64(them.cpu)/float64(us.cpu))
	fmt.Printf("Ten times the raw series adds %d samples read.\n", large.samples-us.samples)
	return nil
}

func slothRules(ctx context.Context, sloth, dir string) ([]rules.Group, error) {
	spec := filepath.Join(dir, "sloth.yaml")
	if err := os.WriteFile(spec, []byte(slothSpec), 0o600); err != nil {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, sloth, "generate", "--no-log", "--input", spec).Output()
	if err != nil {
		return nil, fmt.Errorf("cannot run sloth: %w", err)
	}
	var file struct {
		Groups []rules.Group `yaml:"groups"`
	}
	if err := yaml.Unmarshal(out, &file); err != nil || len(file.Groups) == 0 {
		return nil, errors.Join(errors.New("sloth printed no rules"), err)
	}
	return file.Groups, nil
}

func measure(ctx context.Context, dir string, c candidate) (r result, err error) {
	service := sim.Service{Pods: c.pods, Labels: map[string]string{"cluster": "eu"}, Rate: sim.Constant(100), Failing: sim.Constant(0.0005)}
	s, err := sim.New(dir, service.Series()...)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := errors.Join(s.Load(c.groups...), s.Skip(ctx, 30*24*time.Hour, c.history...), s.Step(ctx)); err != nil {
		return r, err
	}

	runtime.GC()
	s.Cost = sim.Cost{}
	start := cpuTime()
	for range minutes {
		if err := s.Step(ctx); err != nil {
			return r, err
		}
	}
	r = result{samples: s.Cost.Samples / minutes, cpu: (cpuTime() - start) / minutes}

	s.Cost = sim.Cost{CountStored: true}
	err = s.Step(ctx)
	r.stored = s.Cost.Stored
	return r, err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
