// Command bench measures what one SLO's rules cost, beside Sloth's for the same SLO.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/rules"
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
const minutes = 30

const day = 24 * time.Hour

// A candidate is one set of rules, and how to record the history that they read.
type candidate struct {
	name, window string
	groups       []rules.Group
	history      sim.Shortcut
	// isContract is set for a kind of SLO that may cost twice as much as a plain one.
	isContract bool
	// inputs are rules whose series the groups read. Their own cost does not count.
	inputs []rules.Group
	// maintenance is optional. It gives a window's rules, whose cost counts.
	maintenance func(now time.Time) (rules.Group, error)
}

// A result is per minute of evaluation.
type result struct {
	read, fetched int64
	groups        []rules.Group
	cpu           time.Duration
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

	candidates, err := allCandidates(ctx, sloth, dir)
	if err != nil {
		return err
	}
	fmt.Println("99.9 %, scraped every 30 s, with a burn rate of 0.5 and a full history. Per minute of evaluation:")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "rules of\twindow\traw series\tgroups\trules\tsamples fetched\tsamples read\tCPU\t")
	var results []result
	var tooCostly error
	for i, c := range candidates {
		fmt.Fprintf(os.Stderr, "  simulating %s over %s\n", c.name, c.window)
		r, err := measure(ctx, filepath.Join(dir, fmt.Sprint(i)), c)
		if err != nil {
			return err
		}
		results = append(results, r)
		count := 0
		for _, g := range r.groups {
			count += len(g.Rules)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%s\t\n",
			c.name, c.window, 2*pods, len(r.groups), count, r.fetched, r.read, r.cpu.Round(100*time.Microsecond))
		most := int64(mostFetched)
		if c.isContract {
			most = 2 * results[1].fetched
		}
		if i > 0 && r.fetched > most {
			tooCostly = fmt.Errorf("%s over %s fetches %d samples, and may fetch %d", c.name, c.window, r.fetched, most)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	them, us := results[0], results[1]
	fmt.Printf("Sloth fetches %.0f times the samples, and takes %.0f times the CPU.\n",
		float64(them.fetched)/float64(us.fetched), float64(them.cpu)/float64(us.cpu))
	return tooCostly
}

// Each pod has two series. For that many, our rules may fetch mostFetched samples a minute.
const pods, mostFetched = 50, 8000

// allCandidates lists Sloth first, and then our rules for the same SLO.
func allCandidates(ctx context.Context, sloth, dir string) ([]candidate, error) {
	theirs, err := slothRules(ctx, sloth, dir)
	if err != nil {
		return nil, err
	}
	history := sim.Shortcut{Bulk: []string{"slo:sli_error:ratio_rate5m"}}
	ours, err := ourCandidates()
	return append([]candidate{{name: "Sloth", window: "30d", groups: theirs, history: history}}, ours...), err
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
	service := sim.Service{
		Pods: pods, Labels: map[string]string{"cluster": "eu"}, Rate: sim.Constant(100),
		Failing: sim.Constant(0.0005),
	}
	s, err := sim.New(dir, service.Series()...)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := errors.Join(s.Load(slices.Concat(c.inputs, c.groups)...), recordHistory(ctx, s, c)); err != nil {
		return r, err
	}
	if c.maintenance != nil {
		window, err := c.maintenance(s.Time())
		if err != nil {
			return r, err
		}
		c.groups = append(c.groups, window)
	}
	r, err = costOf(ctx, s, slices.Concat(c.inputs, c.groups))
	if r.groups = c.groups; err != nil || c.inputs == nil {
		return r, err
	}
	inputs, err := costOf(ctx, s, c.inputs)
	r.read, r.fetched, r.cpu = r.read-inputs.read, r.fetched-inputs.fetched, r.cpu-inputs.cpu
	return r, err
}

func costOf(ctx context.Context, s *sim.Sim, groups []rules.Group) (r result, err error) {
	if err := errors.Join(s.Load(groups...), s.Step(ctx)); err != nil {
		return r, err
	}
	evaluate := func() (err error) {
		for i := 0; i < minutes && err == nil; i++ {
			err = s.Step(ctx)
		}
		return err
	}

	runtime.GC()
	s.Cost = sim.Cost{}
	start := cpuTime()
	if err := evaluate(); err != nil {
		return r, err
	}
	r = result{read: s.Cost.Samples / minutes, cpu: (cpuTime() - start) / minutes}

	// Counting what is fetched takes time of its own.
	s.Cost = sim.Cost{CountStored: true}
	err = evaluate()
	r.fetched = s.Cost.Stored / minutes
	return r, err
}

// recordHistory simulates all the time that the rules will select from. To save
// minutes, it leaves out most of what they never select. Where they select only
// the occasional copies of the totals, it records the totals at every fourth evaluation.
func recordHistory(ctx context.Context, s *sim.Sim, c candidate) error {
	how := c.history
	s.Cost = sim.Cost{CountStored: true}
	if err := s.Step(ctx); err != nil {
		return err
	}
	ranges := s.Cost.Ranges
	s.Cost = sim.Cost{}

	end := slices.MaxFunc(ranges, func(a, b sim.Range) int { return cmp.Compare(a.Oldest, b.Oldest) }).Oldest + day
	const stretch = 6 * time.Hour
	for until := stretch; s.Now < end-time.Minute; until = min(until+stretch, end) {
		selected, dense := false, false
		for _, r := range ranges {
			// The margin covers the measured evaluations, and lets the rates settle.
			if s.Now < end-r.Newest+stretch && until > end-r.Oldest-stretch {
				selected, dense = true, dense || r.Oldest-r.Newest < day
			}
		}
		// Daily maintenance selects the totals of each day's first stretch.
		if c.maintenance != nil && until%day == stretch {
			selected, dense = true, true
		}
		if how.Stride = 4; dense {
			how.Stride = 1
		}
		if !selected {
			// A few evaluations keep the totals going.
			s.Jump(until - 10*time.Minute)
		}
		if err := s.Skip(ctx, until, how); err != nil {
			return err
		}
	}
	return nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
