package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/backtest"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// longestBacktest is the longest window.
const longestBacktest = 366 * 24 * time.Hour

type backtestFlags struct {
	*connect.ClusterOptions
	since, until, svg string
}

func (a *app) backtestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest (FILE | NAME)...",
		Short: "Replay SLOs over the backend's history: the budget, and when they would have paged",
		Long: `Replay SLOs over the backend's history, as if they had been created at its start:
the budget's burn-down, and when they would have paged. It reads raw series, so the
SLOs need not exist, and it writes nothing to the backend. An argument that is no
file is the name of an SLO in the cluster.`,
		Example: `  # Over the SLO's own window
  kubectl slo backtest slo.yaml

  # An SLO of the cluster, over a quarter
  kubectl slo backtest checkout -n shop --since 92d

  # Around an incident, with a picture for the review
  kubectl slo backtest slo.yaml --since 2026-03-01 --until 2026-03-03 --svg budget.svg`,
	}
	f := backtestFlags{ClusterOptions: backendFlags(cmd)}
	cmd.Flags().StringVar(&f.since, "since", "",
		"The start: a time, or how long ago. By default one window before the end")
	cmd.Flags().StringVar(&f.until, "until", "0s", "The end: a time, or how long ago")
	cmd.Flags().StringVar(&f.svg, "svg", "", "Also draw the burn-down in this file")
	return takesFiles(cmd, func(ctx context.Context, args []string) error {
		reports, err := a.backtest(ctx, args, f)
		if a.progress(""); err != nil {
			return err
		}
		if f.svg != "" {
			if err := os.WriteFile(f.svg, []byte(backtest.SVG(reports)), 0o644); err != nil {
				return fmt.Errorf("cannot write the picture: %w", err)
			}
		}
		texts := make([]string, len(reports))
		for i, r := range reports {
			texts[i] = r.Text()
		}
		return cmp.Or(
			a.print(map[string][]backtest.Report{"slos": reports}, func() string { return strings.Join(texts, "\n") }),
			foundIf(slices.ContainsFunc(reports, func(r backtest.Report) bool { return len(r.Budget) == 0 })),
		)
	})
}

func (f backtestFlags) span(spec slo.Spec, now time.Time) (from, to time.Time, err error) {
	anatomy, err := slo.Dissect(spec)
	if err != nil {
		return from, to, err
	}
	to, err = moment("until", f.until, now)
	if from = to.Add(-anatomy.Window); err == nil && f.since != "" {
		from, err = moment("since", f.since, now)
	}
	if length := to.Sub(from); err == nil && (length < 5*time.Minute || length > longestBacktest) {
		err = errors.New("--since must be from 5m to 366d before --until")
	}
	return from, to, err
}

func (a *app) backtest(ctx context.Context, args []string, f backtestFlags) ([]backtest.Report, error) {
	files, names := filesAndNames(args)
	var b *manifest.Set
	if len(files) > 0 {
		set, problems, err := a.load(ctx, files, true)
		if b, err = set, cmp.Or(err, a.report(problems)); err != nil {
			return nil, err
		}
	}
	c, err := a.connect(*f.ClusterOptions)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	subjects, err := a.liveSubjects(ctx, c, names)
	if err == nil && b != nil {
		var inFiles []replayed
		inFiles, err = a.fileSubjects(ctx, c, b)
		subjects = append(inFiles, subjects...)
	}
	if err != nil {
		return nil, err
	}

	var reports []backtest.Report
	for _, s := range subjects {
		from, to, err := f.span(s.spec, time.Now())
		if err != nil {
			return nil, err
		}
		ruler, err := c.Rules(ctx, s.config)
		if err != nil {
			return nil, err
		}
		report, err := s.around.Run(ctx, ruler.Backend, s.spec, from, to,
			func(text string) { a.progress(s.spec.Name + ": " + text) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.spec.Name, err)
		}
		reports = append(reports, report)
	}
	return reports, nil
}
