package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

// openFleet gives the reader of the selected configs' backends, and the function that closes it.
func (a *app) openFleet(ctx context.Context, s *selection) (*figures.Reader, func(), error) {
	c, err := a.connect(*s.ClusterOptions)
	if err != nil {
		return nil, nil, err
	}
	configs, err := a.configs(ctx, c, s)
	if err != nil {
		return nil, nil, err
	}
	return figures.Open(ctx, c, configs, a.namespace()), c.Close, nil
}

func filterFlags(cmd *cobra.Command) *figures.Filter {
	f := &figures.Filter{}
	cmd.Flags().StringVar(&f.Cluster, "cluster", "", "Only this cluster's copies")
	cmd.Flags().StringVar(&f.Team, "team", "", "Only the SLOs with this team label, or else in this namespace")
	cmd.Flags().StringVarP(&f.Label, "selector", "l", "", "Only the SLOs with these labels, such as tier=1")
	return f
}

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [WORD...]",
		Short: "List every SLO of every cluster, worst first",
		Long: `List every SLO of every cluster, worst first. The figures come from the backends,
so any cluster shows all others. Each WORD must be in an SLO's name, cluster or labels.

The exit code is 2 if a backend could not be read. The others' SLOs are still listed.`,
		Example: `  kubectl slo list

  # With each window, and where each page would go
  kubectl slo list --wide

  # Whose page would not arrive?
  kubectl slo list --state NoPage`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Annotations:       map[string]string{moreFormats: string(formatWide)},
	}
	s, filter := selectionFlags(cmd), filterFlags(cmd)
	cmd.Flags().StringVar(&filter.State, "state", "", "Only the SLOs in this state, or with NoPage those whose "+
		"page would not arrive")
	wide := cmd.Flags().Bool("wide", false, "Also read the stored rules and the routing, which takes longer")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter.Search = strings.Join(args, " ")
		if _, err := filter.Apply(nil); err != nil {
			return err
		}
		reader, closeReader, err := a.openFleet(cmd.Context(), s)
		if err != nil {
			return err
		}
		defer closeReader()
		options := figures.Options{Rules: *wide || a.output == formatWide || filter.NeedsRules()}
		a.progress("Reading the backends")
		fleet := reader.Fleet(cmd.Context(), options)
		a.progress("")
		all := len(fleet.SLOs)
		if fleet.SLOs, err = filter.Apply(fleet.SLOs); err != nil {
			return err
		}
		return cmp.Or(a.print(fleet, func() string { return listText(fleet, all, options.Rules) }), fleet.Err())
	}
	return cmd
}

func listText(fleet figures.Fleet, all int, wide bool) string {
	switch {
	case all == 0 && fleet.Err() != nil:
		return ""
	case all == 0:
		return "The backends have no SLO. Apply a ServiceLevelObjective, or check --context and --config.\n"
	case len(fleet.SLOs) == 0:
		return fmt.Sprintf("The filters leave none of %s.\n", count(all, "SLO"))
	}
	rows := [][]string{{"SLO", "CLUSTER", "STATE", "TARGET", "BUDGET", "BURN", "FIRING"}}
	if wide {
		rows[0] = append(rows[0], "WINDOW", "RUNS OUT", "PAGE")
	}
	for _, s := range fleet.SLOs {
		if !s.State.Known() {
			// Without data, a burn rate of zero would look like good news.
			s.BurnRate = nil
		}
		row := []string{
			s.Name, cmp.Or(s.Cluster, "(fleet)"), string(s.State), fmt.Sprint(s.Target, "%"),
			figures.Percent(s.BudgetRemaining, 1), figures.Times(s.BurnRate),
			strings.Join(figures.AlertNames(s.Alerts), ", "),
		}
		if wide {
			page, runsOut := string(s.Page.Outcome), ""
			if s.Page.Outcome == figures.Arrives {
				page = "to " + strings.Join(s.Page.Receivers, ", ")
			}
			if !s.ExhaustsAt.IsZero() {
				runsOut = "in " + figures.Length(max(s.ExhaustsAt.Sub(fleet.At), time.Minute))
			}
			row = append(row, s.Window, runsOut, page)
		}
		rows = append(rows, row)
	}
	return table(rows)
}

// table lines up cells. It quotes one that a terminal would not print as it is.
func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = cmp.Or(cell, figures.None); strings.ContainsFunc(cell, unicode.IsControl) {
				row[i] = strconv.Quote(cell)
			}
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // It writes to memory.
	}
	_ = w.Flush()
	return out.String()
}
