// Package shop is the sample that make ui shows, and that the page's tests use: an online
// shop in two clusters, with a month of made-up traffic in the stack's Cortex.
package shop

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

const (
	// Name is that of the shop's Kubernetes namespace, its tenant and its provider config.
	Name = "shop"
	// Secret is in the URL of every receiver.
	Secret = "secret-of-the-pager"
)

//go:embed shop.yaml.tmpl
var manifests string

var descriptions = map[string]string{
	"checkout":        "Customers can place an order",
	"payments":        "Card payments are answered",
	"search":          "Search gives results",
	"search-latency":  "Search answers within 300 ms",
	"recommendations": "Product pages get their recommendations",
	"invoices":        "Invoices can be downloaded",
	"login":           "Customers can sign in",
}

func services() []Service {
	own := func(team, tier string) map[string]string { return map[string]string{"team": team, "tier": tier} }
	payments, discovery := own("payments", "1"), own("discovery", "2")
	const minute, hour = time.Minute, time.Hour
	return []Service{
		// It burns in one cluster, which also had an incident and planned work.
		{Name: "checkout", Cluster: "eu", Labels: payments, Target: 99.9, Rate: 120, Burn: 0.22, Incidents: []Incident{
			{Ago: 19*day + 5*hour, Length: 70 * minute, Failing: 0.08},
			{Ago: 8*day + 2*hour, Length: 2 * hour, Failing: 0.05, Planned: true},
			{Ago: 3 * hour, Failing: 0.035},
		}},
		{Name: "checkout", Cluster: "us", Labels: payments, Target: 99.9, Rate: 180, Burn: 0.26},
		// An outage has spent one cluster's budget.
		{Name: "payments", Cluster: "eu", Labels: payments, Target: 99.95, Rate: 40, Burn: 0.3, Incidents: []Incident{
			{Ago: 11*day + 7*hour, Length: 40 * minute, Failing: 0.16},
		}},
		{Name: "payments", Cluster: "us", Labels: payments, Target: 99.95, Rate: 65, Burn: 0.3, Incidents: []Incident{
			{Ago: 11*day + 7*hour, Length: 95 * minute, Failing: 0.38},
		}},
		// A new target has reached only one cluster.
		{Name: "search", Cluster: "eu", Labels: discovery, Target: 99.7, Rate: 400, Burn: 0.25},
		{Name: "search", Cluster: "us", Labels: discovery, Target: 99.5, Rate: 520, Burn: 0.12},
		{Name: "search-latency", Cluster: "eu", Handler: "/search", Labels: discovery, Target: 99, Rate: 300,
			Burn: 0.3},
		{Name: "search-latency", Cluster: "eu", Handler: "/suggest", Labels: discovery, Target: 99, Rate: 90,
			Burn: 0.1},
		// One cluster's series have ended.
		{Name: "recommendations", Cluster: "eu", Labels: discovery, Target: 99, Rate: 200, Burn: 0.2},
		{Name: "recommendations", Cluster: "us", Labels: discovery, Target: 99, Rate: 260, Burn: 0.2,
			SilentFor: 4 * day},
		// No route matches this team, and only the other cluster has it.
		{Name: "invoices", Cluster: "us", Labels: own("billing", "3"), Target: 99.5, Rate: 8, Burn: 0.15},
		// The SLO is new, and its service is not.
		{Name: "login", Cluster: "eu", Labels: own("storefront", "1"), Target: 99.9, Rate: 70, Burn: 0.2, New: true,
			Incidents: []Incident{{Ago: 6*day + 9*hour, Length: 50 * minute, Failing: 0.33}}},
	}
}

// A Shop is the running sample.
type Shop struct {
	// Now is when the made-up past ends. From then on, the ruler records the SLOs.
	Now   time.Time
	Pasts []*Past
}

// Open pushes the past, and applies the shop in both clusters. Its traffic goes on until ctx ends.
func Open(ctx context.Context, s *testbed.Stack) (*Shop, error) {
	tenant, err := s.Tenant(Name)
	if err != nil {
		return nil, err
	}
	shop := &Shop{Now: time.Now().Truncate(time.Minute)}
	for _, service := range services() {
		p := service.Past(shop.Now, 32*day)
		series := p.Raw()
		if shop.Pasts = append(shop.Pasts, p); !p.New {
			series = append(series, p.Recorded(Name, 7*time.Hour)...)
		}
		if err := tenant.PushPast(ctx, series...); err != nil {
			return nil, fmt.Errorf("cannot push the past of %s: %w", p.Name, err)
		}
	}
	go shop.feed(ctx, tenant)
	hooks := testbed.NewWebhooks()
	context.AfterFunc(ctx, hooks.Close)

	var g errgroup.Group
	for _, c := range s.Clusters() {
		g.Go(func() error { return shop.apply(ctx, s, c, hooks.URL) })
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return shop, testbed.Eventually(ctx, func() error {
		// The past has no budget that is so new.
		vector, err := tenant.Query(ctx, fmt.Sprintf("timestamp(%s) > %d", slo.BudgetSeries, shop.Now.Unix()+1))
		if err == nil && len(vector) < len(shop.Pasts) {
			err = errors.New("the ruler has not evaluated every SLO")
		}
		return err
	})
}

func (shop *Shop) feed(ctx context.Context, tenant *testbed.Tenant) {
	for tick := time.Tick(5 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-tick:
			var series []testbed.Series
			for _, p := range shop.Pasts {
				series = append(series, p.Next(now)...)
			}
			_ = tenant.PushPast(ctx, series...) // That is a missed scrape.
		}
	}
}

type planned struct {
	SLO, Start string
	Duration   time.Duration
}

func (shop *Shop) apply(ctx context.Context, s *testbed.Stack, c *testbed.Cluster, hooks string) error {
	values := struct {
		Cluster, Cortex, Hooks, Secret, ProviderUser string
		Descriptions                                 map[string]string
		SLOs                                         []Service
		Planned                                      []planned
	}{c.Name, s.RulerURL, hooks, Secret, testbed.ProviderUser, descriptions, nil, nil}
	for _, p := range shop.Pasts {
		if p.Cluster != c.Name || slices.ContainsFunc(values.SLOs, func(s Service) bool { return s.Name == p.Name }) {
			continue
		}
		values.SLOs = append(values.SLOs, p.Service)
		for _, in := range p.Incidents {
			if in.Planned {
				values.Planned = append(values.Planned,
					planned{p.Name, shop.Now.Add(-in.Ago).UTC().Format(time.RFC3339), in.Length})
			}
		}
	}
	var text strings.Builder
	t, err := template.New("").Funcs(template.FuncMap{"list": func(s ...string) []string { return s }}).Parse(manifests)
	if err == nil {
		err = t.Execute(&text, values)
	}
	if err == nil {
		_, err = c.Kubectl(ctx, text.String(), "apply", "-f", "-")
	}
	if err == nil {
		_, err = c.Kubectl(ctx, "", "wait", "--for=condition=Ready", "--timeout=3m", "-n", Name, "--all",
			"notificationroutes")
	}
	return err
}
