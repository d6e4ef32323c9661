package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/fleet/ui"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [NAME...]",
		Short: "Give each SLO's events, availability, budget and pages for a period",
		Long: `Give each SLO's events, availability, budget, verdict, pages and excused maintenance
for a period, by cluster and for the whole fleet. By default that is the last 30 days.
For the time before an SLO was created, it reads the raw series.

-o also takes csv, and html for one file that needs no other.
The exit code is 0 whatever the verdicts, and 2 if a backend could not be read.`,
		Example: `  kubectl slo report --month 2026-11 --time-zone Europe/Berlin
  kubectl slo report --quarter 2026-Q4 --team payments -o html > q4.html
  kubectl slo report checkout -n shop --from 7d -o csv`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Annotations:       map[string]string{moreFormats: string(formatCSV + " " + formatHTML)},
	}
	s, filter := selectionFlags(cmd), filterFlags(cmd)
	var spec figures.PeriodSpec
	cmd.Flags().StringVar(&spec.Month, "month", "", "A month, such as 2026-11")
	cmd.Flags().StringVar(&spec.Quarter, "quarter", "", "A quarter, such as 2026-Q4")
	cmd.Flags().StringVar(&spec.From, "from", "",
		"The start: a time, or how long ago. By default 30 days before the end")
	cmd.Flags().StringVar(&spec.To, "to", "", "The end: a time, or how long ago. By default now")
	cmd.Flags().StringVar(&spec.TimeZone, "time-zone", "UTC", "Where months and days begin, such as Europe/Berlin")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		period, err := spec.Period(time.Now())
		if _, filterErr := filter.Apply(nil); cmp.Or(err, filterErr) != nil {
			return cmp.Or(err, filterErr)
		}
		reader, closeReader, err := a.openFleet(ctx, s)
		if err != nil {
			return err
		}
		defer closeReader()
		a.progress("Reading the backends")
		fleet := reader.Fleet(ctx, figures.Options{Rules: true})
		a.progress("")
		slos, err := a.reported(fleet, names, *filter)
		if err != nil {
			return err
		}
		report := figures.NewReport(ctx, slos, period, a.progress)
		a.progress("")
		report.Include(fleet.Failures)
		switch a.output {
		case formatCSV:
			err = report.WriteCSV(a.Out)
		case formatHTML:
			err = ui.WriteReport(a.Out, report)
		default:
			err = a.print(report.Rows, func() string { return reportText(report) })
		}
		return cmp.Or(err, report.Err())
	}
	return cmd
}

// reported picks the SLOs of a report.
func (a *app) reported(fleet figures.Fleet, names []string, filter figures.Filter) ([]figures.SLO, error) {
	wanted := map[string]bool{}
	for _, name := range names {
		copies, err := fleet.Named(name, a.namespace())
		if err != nil {
			return nil, err
		}
		wanted[copies[0].Name] = true
	}
	slos, err := filter.Apply(fleet.SLOs)
	slos = slices.DeleteFunc(slos, func(s figures.SLO) bool { return len(names) > 0 && !wanted[s.Name] })
	if err == nil && len(slos) == 0 {
		err = cmp.Or(fleet.Err(), errors.New("found no SLO to report on; kubectl slo list shows them"))
	}
	return slos, err
}

func reportText(r figures.Report) string {
	rows := [][]string{{
		"SLO", "CLUSTER", "VERDICT", "TARGET", "AVAILABILITY", "BUDGET", "EVENTS", "ERRORS", "PAGES", "MAINTENANCE",
		"DATA",
	}}
	for _, row := range r.Rows {
		pages := ""
		if row.Pages != nil {
			pages = strconv.Itoa(*row.Pages)
		}
		rows = append(rows, []string{
			row.SLO, cmp.Or(row.Cluster, "(fleet)"), string(row.Verdict), fmt.Sprint(row.Target, "%"),
			figures.Percent(row.Availability, 4), figures.Percent(row.BudgetRemaining, 1), figures.Whole(row.Events),
			figures.Whole(row.Errors), pages, figures.Length(row.Maintenance()), figures.Percent(&row.Coverage, 0),
		})
	}
	return r.Period.Title() + "\n\n" + table(rows)
}
