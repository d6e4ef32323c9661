package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/testbed/shop"
)

// measure prints the median and the longest time of some runs, and the CPU time and the backend
// requests of the last.
func (f *fleet) measure(what string, runs int, pause time.Duration, do func() error) error {
	var times []time.Duration
	var requests int
	var cpu float64
	for range runs {
		time.Sleep(pause)
		cpuBefore, before, start := cpuSeconds(), f.proxy.AllReads(), time.Now()
		if err := do(); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		times, requests = append(times, time.Since(start)), f.proxy.AllReads()-before
		cpu = cpuSeconds() - cpuBefore
	}
	fmt.Printf("%-62s %6.2f s, at most %6.2f s, %6.2f s of CPU, %4d requests\n", what,
		slices.Sorted(slices.Values(times))[runs/2].Seconds(), slices.Max(times).Seconds(), cpu, requests)
	return nil
}

// cpuSeconds adds up what Cortex and the plugin have used, with the runs that have ended.
func cpuSeconds() (total float64) {
	var ended syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended) == nil {
		total = time.Duration(ended.Utime.Nano() + ended.Stime.Nano()).Seconds()
	}
	processes, _ := procfs.AllProcs() // Without /proc, there is only the time on the clock.
	for _, p := range processes {
		if s, err := p.Stat(); err == nil && s.PPID == os.Getpid() && (s.Comm == "cortex" || s.Comm == "kubectl-slo") {
			total += s.CPUTime()
		}
	}
	return total
}

// plugin runs a command, whose output must have a word so many times.
func (f *fleet) plugin(ctx context.Context, word string, times int, args ...string) (string, error) {
	out, err := f.Run(ctx, "", "kubectl-slo", append(args, "--namespace="+f.name)...)
	if n := strings.Count(out, word); err == nil && n != times {
		err = fmt.Errorf("the output has %q %d times, not %d: %.500s", word, n, times, out)
	}
	return out, err
}

func (f *fleet) recorded(ctx context.Context) error {
	return f.quarter(ctx, "recorded rates", func(ctx context.Context, p *shop.Past) error {
		return f.tenant.PushPast(ctx, p.Rates(f.name, 93*day)...)
	})
}

func (f *fleet) raw(ctx context.Context) error {
	err := f.quarter(ctx, "raw series", func(ctx context.Context, p *shop.Past) error {
		return f.tenant.PushPast(ctx, p.Raw()...)
	})
	if err != nil {
		return err
	}
	return f.measure("backtest of one SLO over 92 days", 1, 0, func() error {
		_, err := f.plugin(ctx, "Pages: 1", 1, "backtest", "service-0", "--since=92d")
		return err
	})
}

// quarter reports on 100 SLOs, whose series have a sample for every minute.
func (f *fleet) quarter(ctx context.Context, source string, push func(context.Context, *shop.Past) error) error {
	const size = 100
	to := time.Now().Truncate(time.Hour).Add(-time.Hour)
	from := to.Add(-92 * day)
	past := func(s shop.Service) *shop.Past { return s.Past(to.Add(time.Hour), 93*day) }
	if err := f.create(ctx, size); err != nil {
		return err
	}
	if err := each(ctx, size, func(ctx context.Context, s shop.Service) error {
		return push(ctx, past(s))
	}); err != nil {
		return err
	}
	var rows []figures.Row
	if err := f.measure("report of 100 SLOs over 92 days, from "+source, 1, 0, func() error {
		out, err := f.plugin(ctx, `"coverage": 1,`, size, "report", "--config="+f.name, "-o=json",
			"--from="+from.Format(time.RFC3339), "--to="+to.Format(time.RFC3339))
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(out), &rows)
	}); err != nil {
		return err
	}
	var worst float64
	for i := range size {
		events, errors := past(service(i)).Truth(from, to)
		row := rows[slices.IndexFunc(rows, func(r figures.Row) bool { return r.SLO == f.name+"/"+service(i).Name })]
		worst = max(worst, math.Abs(*row.BudgetRemaining-(1-errors/events/0.001)))
	}
	fmt.Printf("  Its budgets are within %.6f of the truth.\n", worst)
	return nil
}

func (f *fleet) hundred(ctx context.Context) error { return f.present(ctx, 100) }

func (f *fleet) thousand(ctx context.Context) error { return f.present(ctx, 1000) }

// present measures what shows the SLOs as they are now.
func (f *fleet) present(ctx context.Context, size int) error {
	if err := f.create(ctx, size); err != nil {
		return err
	}
	now := time.Now().Truncate(time.Minute)
	if err := each(ctx, size, func(ctx context.Context, s shop.Service) error {
		// One has a whole month. The fleet's figures read only the last hour of the others.
		length := 90 * time.Minute
		if s.Incidents = nil; s.Name == service(size-1).Name {
			length = 31 * day
		}
		return f.tenant.PushPast(ctx, s.Past(now, length).Recorded(f.name, length)...)
	}); err != nil {
		return err
	}
	return f.pages(ctx)
}

func (f *fleet) pages(ctx context.Context) error {
	with := fmt.Sprintf(", among %d SLOs", f.size)
	for _, command := range []string{"list", "list --wide"} {
		if err := f.measure(command+with, 3, 0, func() error {
			_, err := f.plugin(ctx, "Healthy", f.size, append(strings.Fields(command), "--config="+f.name)...)
			return err
		}); err != nil {
			return err
		}
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	start, err := f.EU.ServeUI(ctx, "--config="+f.name)
	if err != nil {
		return err
	}
	get := func(path, word string) func() error {
		return func() error { return fetch(ctx, start.JoinPath(path), word) }
	}
	one := f.name + "/" + service(f.size-1).Name
	for _, page := range []struct {
		what  string
		runs  int
		pause time.Duration
		do    func() error
	}{
		// The page keeps its figures for five seconds.
		{"the fleet page, with figures read afresh", 3, 6 * time.Second, get("/", fmt.Sprintf("<b>%d</b>", f.size))},
		{"its small burn-downs, the first time", 1, 0, get("/part/trends", "null")},
		{"one SLO's page and its month of charts", 3, 0, func() error {
			if err := get("/slo/"+one, "Budget left")(); err != nil {
				return err
			}
			return get("/part/history/"+one, "Budget burn-down")()
		}},
	} {
		if err := f.measure(page.what+with, page.runs, page.pause, page.do); err != nil {
			return err
		}
	}
	return nil
}

// fetch fails unless the page has the word, and everything that it has read.
func fetch(ctx context.Context, page *url.URL, word string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // Nothing is lost if this fails.
	body, err := io.ReadAll(response.Body)
	text := string(body)
	if err == nil && (!strings.Contains(text, word) || strings.Contains(text, "data-pending")) {
		err = fmt.Errorf("%s lacks %q, or is still waiting for Cortex", page.Path, word)
	}
	return err
}
