package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/internal/fleet/gate"
)

type gateFlags struct {
	*selection
	selector, override string
	fleet              bool
	minBudget, maxBurn float64
	maxAge             time.Duration
}

func (a *app) gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [NAME...] [-l SELECTOR]",
		Short: "Exit with 1 if an error budget is too low for a release",
		Long: `Check SLOs before a release. NAME is an object's name, or an slo label.

The exit code is 0 if every SLO passes, and 1 if a budget is under --min-budget or a
burn rate is over --max-burn. It is 2 if the gate cannot tell: an SLO has no data or
stale data, a backend is out of reach, or no SLO fits.`,
		Example: `  # Release only while some budget is left in this cluster
  kubectl slo gate checkout -n shop

  # A team's SLOs in every cluster: a quarter of the budget left, and no fast burn
  kubectl slo gate -l team=payments -A --fleet --min-budget 25 --max-burn 2

  # Release a fix anyway, and leave a record
  kubectl slo gate checkout -n shop --override "Fixes the outage"`,
	}
	f := gateFlags{selection: selectionFlags(cmd)}
	flags := cmd.Flags()
	flags.Lookup("all-namespaces").Usage = "Apply --selector to the SLOs of every namespace"
	flags.StringVarP(&f.selector, "selector", "l", "", "Cover the SLOs with these labels, such as team=payments")
	flags.BoolVar(&f.fleet, "fleet", false, "Cover every cluster's copy, and not only this cluster's")
	flags.Float64Var(&f.minBudget, "min-budget", 0, "The least budget that passes, in per cent")
	flags.Float64Var(&f.maxBurn, "max-burn", 0, "The highest burn rate of the last hour that passes. By default, any")
	flags.DurationVar(&f.maxAge, "max-age", 5*time.Minute, "How long ago a budget may have been recorded")
	flags.StringVar(&f.override, "override", "", "Pass for this reason, and record it as an Event on each SLO")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		s := gate.Selection{Names: names, Namespace: a.namespace(), AllNamespaces: f.allNamespaces, Fleet: f.fleet}
		limits := gate.Limits{MinBudget: f.minBudget / 100, MaxAge: f.maxAge}
		if flags.Changed("max-burn") {
			limits.MaxBurn = &f.maxBurn
		}
		var err error
		switch f.override = strings.TrimSpace(f.override); {
		case len(names) == 0 && strings.TrimSpace(f.selector) == "":
			return errors.New("give the names of SLOs, or --selector; see kubectl slo gate --help")
		case math.IsNaN(f.minBudget) || f.minBudget > 100:
			return errors.New("--min-budget is a percentage of at most 100, such as 25")
		case !(f.maxBurn >= 0):
			return errors.New("--max-burn is a burn rate of 0 or more, such as 2")
		case f.maxAge <= 0:
			return errors.New("--max-age must be above zero, such as 5m")
		case flags.Changed("override") && (f.override == "" || len(f.override) > longestReason):
			return fmt.Errorf("--override needs a reason of 1 to %d bytes, for the record", longestReason)
		case f.selector != "":
			if s.Selector, err = labels.Parse(f.selector); err != nil {
				return fmt.Errorf("cannot read --selector: %w", err)
			}
		}
		return a.gate(cmd.Context(), f, s, limits)
	}
	return cmd
}

// longestReason leaves room in an Event's message for the gate's findings.
const longestReason = 500

func (a *app) gate(ctx context.Context, f gateFlags, s gate.Selection, limits gate.Limits) error {
	reader, done, err := a.openFleet(ctx, f.selection)
	if err != nil {
		return err
	}
	defer done()
	result, err := gate.Run(ctx, reader, s, limits)
	if err != nil {
		return err
	}
	if f.override != "" {
		config, err := a.kube.ToRESTConfig()
		var kube client.Client
		if err == nil {
			kube, err = client.New(config, client.Options{})
		}
		if err == nil {
			err = result.RecordOverride(ctx, kube, s.Namespace, f.override)
		}
		if err != nil {
			return err
		}
	}
	var verdict error
	if result.Override == "" {
		verdict = map[gate.Verdict]error{
			gate.Fail: exitError(ExitFound), gate.Unknown: exitError(ExitFailed),
		}[result.Verdict]
	}
	return cmp.Or(a.print(result, func() string { return gateText(result) }), verdict)
}

func gateText(r gate.Result) string {
	figure := func(v *float64, format string, scale float64) string {
		if v == nil {
			return "-"
		}
		return fmt.Sprintf(format, *v*scale)
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "SLO\tCLUSTER\tBUDGET\tBURN\tVERDICT")
	for _, c := range r.Checks {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", c.SLO, cmp.Or(c.Cluster, "all"),
			figure(c.BudgetRemaining, "%.1f%%", 100), figure(c.BurnRate, "%.1f", 1),
			strings.TrimSuffix(string(c.Verdict)+": "+c.Reason, ": "))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	for _, unread := range r.Unread {
		fmt.Fprintf(&out, "\nCannot read %s\n", unread)
	}
	switch {
	case r.Override != "":
		return fmt.Sprintf("%s\nThe gate is overridden, and an Event records why: %s\n", &out, r.Override)
	case r.Verdict == gate.Pass:
		return out.String() + "\nThe gate is open.\n"
	case r.Verdict == gate.Fail:
		return out.String() + "\nThe gate is shut. To release anyway, add --override with the reason.\n"
	}
	return out.String() +
		"\nThe gate cannot tell, so it stays shut. To release anyway, add --override with the reason.\n"
}
