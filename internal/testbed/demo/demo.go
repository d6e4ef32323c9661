// Package demo tells the two-cluster story on the local stack, and checks every
// step of it.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

const config = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: %s}
  ruler: {url: %q, flavor: Cortex, tenant: demo}
  alertmanager: {url: %[2]q, tenant: demo}
`

var group = rules.Address{Namespace: "checkout", Group: "checkout"}

type story struct {
	stack  *testbed.Stack
	tenant *testbed.Tenant
	out    io.Writer
	// pagedAt is when us's alert began to fire.
	pagedAt time.Time
	hooks   *testbed.Webhooks
}

// Run tells the story, and stops at the first step that is untrue.
func Run(ctx context.Context, stack *testbed.Stack, out io.Writer) error {
	tenant, err := stack.Tenant("demo")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	s := &story{stack: stack, tenant: tenant, out: out, hooks: testbed.NewWebhooks()}
	defer s.hooks.Close()
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Each cluster gets a config with its own name, for the same Cortex and tenant", s.configure},
		{"Both clusters install the same chart", s.install},
		{"The ruler holds both clusters' rules, as one block in one group", func(ctx context.Context) error { return s.holds(ctx, "eu", "us") }},
		{"Half of the requests fail in us, and none in eu", s.burn},
		{"eu uninstalls, and us keeps firing", s.euLeaves},
		{"us uninstalls, and the group is gone", s.usLeaves},
		{"eu brings the root of the routing tree, and a team in each cluster its own route", s.route},
		{"Checkout returns to us, still failing, and its page reaches the right team", s.deliver},
		{"us brings a second root, which waits: the live one does not flip", s.rival},
		{"eu's root goes, and us's takes over", s.handOver},
	} {
		s.printf("\n%d. %s\n", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("step %d is untrue: %w", i+1, err)
		}
	}
	s.printf("\nEvery step held. To try it yourself: make up\n")
	return nil
}

func (s *story) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.out, format, args...) }

// shell runs a command line, and shows it and its output. No word of it may
// have a space.
func (s *story) shell(ctx context.Context, stdin, line string) error {
	s.printf("   $ %s\n", line)
	words := strings.Fields(strings.ReplaceAll(line, "'", ""))
	out, err := s.stack.Run(ctx, stdin, words[0], words[1:]...)
	for line := range strings.Lines(stdin + out) {
		s.printf("   %s", line)
	}
	return err
}

func eventually(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return testbed.Eventually(ctx, check)
}

func (s *story) configure(ctx context.Context) error {
	for _, c := range s.stack.Clusters() {
		if err := s.shell(ctx, fmt.Sprintf(config, c.Name, s.stack.RulerURL), "kubectl --context "+c.Name+" apply -f -"); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) install(ctx context.Context) error {
	for _, c := range s.stack.Clusters() {
		if err := s.shell(ctx, "", "helm --kube-context "+c.Name+" install checkout examples/chart -n shop --create-namespace"); err != nil {
			return err
		}
		if err := s.shell(ctx, "", "kubectl --context "+c.Name+" -n shop wait slo/checkout --for=condition=Ready --timeout=2m"); err != nil {
			return err
		}
	}
	return nil
}

// holds checks that the group's marks name, and its rules select, these clusters only.
func (s *story) holds(ctx context.Context, clusters ...string) error {
	g, err := s.tenant.Get(ctx, group)
	if err != nil {
		return err
	}
	selector := fmt.Sprintf("cluster=%q", clusters[0])
	if len(clusters) > 1 {
		selector = fmt.Sprintf("cluster=~%q", strings.Join(clusters, "|"))
	}
	holders := rules.Read(g).Holders(ownership.Key{Kind: "SLO", Name: "shop/checkout"})
	if !slices.Equal(holders, clusters) || !strings.Contains(g.Rules[0].Expr, selector) {
		return fmt.Errorf("the holders are %v, and the first rule is %s", holders, g.Rules[0].Expr)
	}
	s.printf("   ruler: %s has %d rules that select %s, held by %s\n", group, len(g.Rules), selector, strings.Join(holders, " and "))
	return nil
}

// page returns the one firing page, which must be us's.
func (s *story) page(ctx context.Context) (testbed.Alert, error) {
	pages, err := s.tenant.Firing(ctx, map[string]string{"alertname": slo.BurnAlert, "severity": "critical"})
	if err != nil {
		return testbed.Alert{}, err
	}
	if len(pages) != 1 || pages[0].Labels["cluster"] != "us" {
		return testbed.Alert{}, fmt.Errorf("want one page, for us; have %v", pages)
	}
	return pages[0], nil
}

func (s *story) showPage(ctx context.Context) error {
	return eventually(ctx, func() error {
		page, err := s.page(ctx)
		if err != nil {
			return err
		}
		if !s.pagedAt.IsZero() && !s.pagedAt.Equal(page.ActiveAt) {
			return fmt.Errorf("the page restarted at %s", page.ActiveAt)
		}
		s.pagedAt = page.ActiveAt
		s.printf("   ruler: the only page, firing since %s: %s\n", page.ActiveAt.Format(time.TimeOnly), page.Annotations["summary"])
		return nil
	})
}

func (s *story) burn(ctx context.Context) error {
	if _, err := s.tenant.Feed(ctx, append(testbed.Requests("checkout", "eu", 100, 0), testbed.Requests("checkout", "us", 50, 50)...)...); err != nil {
		return err
	}
	if err := s.showPage(ctx); err != nil {
		return err
	}
	for _, c := range s.stack.Clusters() {
		if _, err := c.Kubectl(ctx, "", "-n", "shop", "wait", "slo/checkout", "--for=condition=Evaluating", "--timeout=2m"); err != nil {
			return err
		}
		if err := s.shell(ctx, "", "kubectl --context "+c.Name+" -n shop get slo"); err != nil {
			return err
		}
	}
	// eu's rules have now run on its data, and must still be quiet.
	_, err := s.page(ctx)
	return err
}

func (s *story) euLeaves(ctx context.Context) error {
	if err := s.shell(ctx, "", "helm --kube-context eu uninstall checkout -n shop --wait"); err != nil {
		return err
	}
	if err := s.holds(ctx, "us"); err != nil {
		return err
	}
	// The page proves nothing until the ruler runs the new rules.
	if err := eventually(ctx, func() error {
		loaded, err := s.tenant.Loaded(ctx)
		if err == nil && (len(loaded[group]) == 0 || slices.ContainsFunc(loaded[group], func(r backend.LoadedRule) bool {
			return r.Health != "ok" || strings.Contains(r.Query, "eu|us")
		})) {
			err = errors.New("the ruler has not evaluated the new rules")
		}
		return err
	}); err != nil {
		return err
	}
	return s.showPage(ctx)
}

func (s *story) usLeaves(ctx context.Context) error {
	if err := s.shell(ctx, "", "helm --kube-context us uninstall checkout -n shop --wait"); err != nil {
		return err
	}
	if _, err := s.tenant.Get(ctx, group); !errors.Is(err, problem.ErrAbsent) {
		return errors.Join(errors.New("the group is not absent"), err)
	}
	s.printf("   ruler: %s does not exist\n", group)
	return nil
}
