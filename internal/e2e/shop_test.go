package e2e

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/backtest"
	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/testbed/shop"
)

// TestTheShop opens the sample of make ui once, for list, report, backtest and the web page.
func TestTheShop(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	defer cancel()
	sample, err := shop.Open(ctx, stack)
	if err != nil {
		t.Fatal(err)
	}
	in := func(t *testing.T) *env {
		e := &env{t: t, name: shop.Name}
		e.eu, e.us = &testCluster{Cluster: stack.EU, env: e}, &testCluster{Cluster: stack.US, env: e}
		return e
	}
	t.Run("list", func(t *testing.T) { in(t).listTheShop() })
	t.Run("report", func(t *testing.T) { in(t).reportOnTheShop(sample) })
	t.Run("backtest", func(t *testing.T) { in(t).backtestTheShop() })
	t.Run("pictures", func(t *testing.T) { in(t).lookAtEveryPage() })
	t.Run("pages", func(t *testing.T) { in(t).useThePages() })
	t.Run("guard", func(t *testing.T) { in(t).checkTheGuard() })
	t.Run("trouble", func(t *testing.T) { in(t).showTrouble() })
}

func (e *env) listTheShop() {
	want := []string{
		"shop/payments us Exhausted Arrives", "shop/checkout eu Burning Arrives",
		"shop/recommendations us NoData CannotFire", "shop/invoices us Healthy Unrouted",
		"shop/checkout us Healthy Arrives",
	}
	// Either cluster shows the same.
	for _, c := range e.clusters() {
		e.eventually(func() error {
			fleet, code := answer[figures.Fleet](c, "", "list", "--config=shop", "--wide")
			var got []string
			for _, s := range fleet.SLOs {
				got = append(got, fmt.Sprint(s.Name, " ", s.Cluster, " ", s.State, " ", s.Page.Outcome))
			}
			if len(got) != 11 || code != 0 {
				return fmt.Errorf("it exits with %d, and lists %q", code, got)
			}
			return errors.Join(equal(got[:3], want[:3]), contains(strings.Join(got, "\n"), want...))
		})
	}
	e.eu.says(0, "list --config=shop checkout --cluster=eu", "shop/checkout", "Burning", "99.9%", "critical")
	table, _, _ := e.eu.plugin("", "list", "--config=shop", "-o=wide")
	e.t.Log("\n" + table)
	e.must(contains(table, "RUNS OUT", "to payments-pager"))
	e.eu.says(0, "list --config=shop --state=NoPage", "shop/invoices", "Unrouted")
	e.eu.says(2, "list --state=fine", `there is no state "fine"`)
	e.eu.says(2, "list -o csv", "use json, yaml or wide")
}

func (e *env) reportOnTheShop(sample *shop.Shop) {
	// The period begins within the past, so that it has maintenance and every incident that has ended.
	from, to := sample.Now.Add(-25*24*time.Hour-7*time.Minute), sample.Now.Add(-5*time.Hour)
	period := []string{"report", "--config=shop", "--from=" + from.Format(time.RFC3339),
		"--to=" + to.Format(time.RFC3339)}
	var rows []figures.Row
	row := func(name, cluster string) figures.Row {
		return rows[slices.IndexFunc(rows, func(r figures.Row) bool { return r.SLO == name && r.Cluster == cluster })]
	}
	// The other cluster knows of the maintenance only once the ruler has recorded it.
	e.eventually(func() error {
		var code int
		rows, code = answer[[]figures.Row](e.us, "", period...)
		e.must(equal([]int{code, len(rows)}, []int{0, 15}))
		return equal(row("shop/checkout", "eu").MaintenanceSeconds, 7200)
	})
	var worst float64
	for _, row := range rows {
		var allowed, failed float64
		pages := 0
		for _, p := range sample.Pasts {
			if "shop/"+p.Name == row.SLO && (row.Cluster == "" || row.Cluster == p.Cluster) {
				events, errors := p.Truth(from, to)
				allowed, failed, pages = allowed+events*(1-p.Target/100), failed+errors, pages+p.Pages(from, to)
			}
		}
		miss := math.Abs(*row.BudgetRemaining - (1 - failed/allowed))
		if worst = max(worst, miss); miss > 0.001 || *row.Pages != pages {
			e.t.Errorf("the budget is off by %v, and there were %d pages: %+v", miss, pages, row)
		}
	}
	e.t.Logf("the budgets are within %.6f of the truth", worst)
	silent := row("shop/recommendations", "us")
	e.must(errors.Join(equal(row("shop/payments", "us").Verdict, figures.Missed),
		equal(row("shop/login", "eu").RawShare, 1),
		equal(silent.Verdict, figures.Incomplete), equal(math.Round(100*silent.Coverage), 85)))
	one := strings.Join(period, " ") + " checkout"
	table, _, _ := e.eu.plugin("", append(period, "checkout", "login")...)
	e.t.Log("\n" + table)
	e.must(contains(table, "(UTC)", "(fleet)", "Met", "2h"))
	e.eu.says(0, one+" -o csv", "slo,cluster,target,", "\nshop/checkout,eu,99.9,")
	e.eu.says(0, one+" -o html", "<!doctype html>", "<style>", "shop/checkout")
	e.eu.says(2, "report --config=shop chekout", "did you mean shop/checkout?")
}

func (e *env) backtestTheShop() {
	// The SLO is minutes old, and its service had an outage six days ago.
	out, code := answer[map[string][]backtest.Report](e.eu, "", "backtest", "login", "--since=7d", "--until=6d")
	e.must(equal([]int{code, len(out["slos"][0].Pages)}, []int{0, 1}))
	e.eu.says(2, "backtest logn", `there is no file "logn"`, "did you mean login?")
}
