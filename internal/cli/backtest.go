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

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/backtest"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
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
		Use:   "backtest FILE...",
		Short: "Replay SLOs over the backend's history: the budget, and when they would have paged",
		Long: `Replay SLOs over the backend's history, as if they had been created at its start:
the budget's burn-down, and when they would have paged. It reads raw series, so the
SLOs need not exist, and it writes nothing to the backend.`,
		Example: `  # Over the SLO's own window
  kubectl slo backtest slo.yaml

  # Around an incident, with a picture for the review
  kubectl slo backtest slo.yaml --since 2026-03-01 --until 2026-03-03 --svg budget.svg`,
	}
	f := backtestFlags{ClusterOptions: backendFlags(cmd)}
	cmd.Flags().StringVar(&f.since, "since", "",
		"The start: a time, or how long ago. By default one window before the end")
	cmd.Flags().StringVar(&f.until, "until", "0s", "The end: a time, or how long ago")
	cmd.Flags().StringVar(&f.svg, "svg", "", "Also draw the burn-down in this file")
	return takesFiles(cmd, func(ctx context.Context, files []string) error {
		b, problems, err := a.load(ctx, files, true)
		if err := cmp.Or(err, a.report(problems)); err != nil {
			return err
		}
		reports, err := a.backtest(ctx, b, f)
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

func (a *app) backtest(ctx context.Context, b *manifest.Set, f backtestFlags) ([]backtest.Report, error) {
	c, err := a.connect(*f.ClusterOptions)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	var reports []backtest.Report
	for _, it := range b.Items {
		o, ok := it.Object.(*v1alpha1.ServiceLevelObjective)
		if !ok || desired.OnlyObserves(o) {
			continue
		}
		cfg, err := configOf(ctx, c, b, o)
		if err != nil {
			return nil, err
		}
		// Its group has no bearing on the figures, so it need not be there.
		manifest.Relax(o)
		wanted, err := kinds.Want(ctx, o, &desired.Input{Config: cfg.Spec, Catalog: manifest.NewCatalog(nil)})
		if err != nil {
			return nil, a.report(input.Problems{it.Problem(input.Error, err)})
		}
		spec := *wanted.Parts[0].SLO
		from, to, err := f.span(spec, time.Now())
		if err != nil {
			return nil, err
		}
		ruler, err := c.Rules(ctx, cfg)
		if err != nil {
			return nil, err
		}
		report, err := backtest.Run(ctx, ruler.Backend, spec, from, to,
			func(text string) { a.progress(spec.Name + ": " + text) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spec.Name, err)
		}
		reports = append(reports, report)
	}
	if len(reports) == 0 {
		return nil, a.report(input.Problems{{Severity: input.Error,
			Message: "the files have no ServiceLevelObjective with an indicator"}})
	}
	return reports, nil
}

// configOf gives an object's config from the files, or else from the cluster.
func configOf(ctx context.Context, c *connect.Cluster, b *manifest.Set, o desired.Object) (connect.Config, error) {
	name, err := manifest.ConfigName(o)
	if err != nil {
		return connect.Config{}, err
	}
	if cfg, ok := b.Config(name); ok {
		return connect.NewConfig(cfg, b.Secrets(c.Secret)), nil
	}
	return c.Config(ctx, o)
}
