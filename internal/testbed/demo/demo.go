// Package demo walks two clusters through sharing an SLO and a routing tree on the local stack,
// and checks the result of every step.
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

type runner struct {
	stack  *testbed.Stack
	tenant *testbed.Tenant
	out    io.Writer
	// firstPage is the alert of the cluster us, as it was first seen.
	firstPage *testbed.Alert
	hooks     *testbed.Webhooks
	// monitoring is set for the last steps.
	monitoring *testbed.Monitoring
}

// Run runs the steps in order, and stops at the first one whose check fails.
func Run(ctx context.Context, stack *testbed.Stack, out io.Writer) error {
	tenant, err := stack.Tenant("demo")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	r := &runner{stack: stack, tenant: tenant, out: out, hooks: testbed.NewWebhooks()}
	defer r.hooks.Close()
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Each cluster gets a config with its own name, for the same Cortex and tenant", r.configure},
		{"Both clusters install the same chart", r.install},
		{"The ruler holds both clusters' rules, as one block in one group", func(ctx context.Context) error {
			return r.checkHolders(ctx, "eu", "us")
		}},
		{"Half of the requests fail in us, and none in eu", r.failRequests},
		{"eu uninstalls, and us keeps firing", r.euLeaves},
		{"us uninstalls, and the group is gone", r.usLeaves},
		{"eu brings the root of the routing tree, and a team in each cluster its own route", r.installRoutes},
		{"Checkout returns to us, still failing, and its page reaches the right team", r.checkDelivery},
		{"us brings a second root, which waits: the live one does not flip", r.addSecondRoot},
		{"eu's root goes, and us's takes over", r.deleteFirstRoot},
		{"eu gets a Prometheus and an Alertmanager of its own, and a config for them", r.configurePrometheus},
		{"eu installs the same chart there, and its page arrives as the one from Cortex did", r.installOnPrometheus},
	} {
		r.printf("\n%d. %s\n", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("step %d is untrue: %w", i+1, err)
		}
	}
	r.printf("\nEvery step held. To try it yourself: make up\n")
	return nil
}

func (r *runner) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }

// shell runs a command line, and prints it and its output. The line is split at spaces, so no
// argument may contain one.
func (r *runner) shell(ctx context.Context, stdin, line string) error {
	r.printf("   $ %s\n", line)
	words := strings.Fields(strings.ReplaceAll(line, "'", ""))
	out, err := r.stack.Run(ctx, stdin, words[0], words[1:]...)
	for line := range strings.Lines(stdin + out) {
		r.printf("   %s", line)
	}
	return err
}

func eventually(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return testbed.Eventually(ctx, check)
}

func (r *runner) configure(ctx context.Context) error {
	for _, c := range r.stack.Clusters() {
		if err := r.shell(ctx, fmt.Sprintf(config, c.Name, r.stack.RulerURL),
			"kubectl --context "+c.Name+" apply -f -"); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) install(ctx context.Context) error {
	for _, c := range r.stack.Clusters() {
		if err := r.shell(ctx, "",
			"helm --kube-context "+c.Name+" install checkout examples/chart -n shop --create-namespace"); err != nil {
			return err
		}
		if err := r.shell(ctx, "",
			"kubectl --context "+c.Name+" -n shop wait slo/checkout --for=condition=Ready --timeout=2m"); err != nil {
			return err
		}
	}
	return nil
}

// checkHolders checks that the group's marks name exactly these clusters, and that its rules
// select exactly these.
func (r *runner) checkHolders(ctx context.Context, clusters ...string) error {
	g, err := r.tenant.Get(ctx, group)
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
	r.printf("   ruler: %s has %d rules that select %s, held by %s\n", group, len(g.Rules), selector,
		strings.Join(holders, " and "))
	return nil
}

// page returns the only firing page, which must be for the cluster us.
func (r *runner) page(ctx context.Context) (testbed.Alert, error) {
	pages, err := r.tenant.Firing(ctx, map[string]string{"alertname": slo.BurnAlert, "severity": "critical"})
	if err != nil {
		return testbed.Alert{}, err
	}
	if len(pages) != 1 || pages[0].Labels["cluster"] != "us" {
		return testbed.Alert{}, fmt.Errorf("want one page, for us; have %v", pages)
	}
	return pages[0], nil
}

func (r *runner) showPage(ctx context.Context) error {
	return eventually(ctx, func() error {
		page, err := r.page(ctx)
		if err != nil {
			return err
		}
		if r.firstPage == nil {
			r.firstPage = &page
		}
		if err := r.tenant.CheckNoRestart(*r.firstPage, page); err != nil {
			return err
		}
		r.printf("   ruler: the only page, firing since %s: %s\n", page.ActiveAt.Format(time.TimeOnly),
			page.Annotations["summary"])
		return nil
	})
}

func (r *runner) failRequests(ctx context.Context) error {
	if err := r.tenant.Feed(ctx, append(testbed.Requests("checkout", "eu", 100, 0),
		testbed.Requests("checkout", "us", 50, 50)...)...); err != nil {
		return err
	}
	if err := r.showPage(ctx); err != nil {
		return err
	}
	for _, c := range r.stack.Clusters() {
		if _, err := c.Kubectl(ctx, "", "-n", "shop", "wait", "slo/checkout", "--for=condition=Evaluating",
			"--timeout=2m"); err != nil {
			return err
		}
		if err := r.shell(ctx, "", "kubectl --context "+c.Name+" -n shop get slo"); err != nil {
			return err
		}
	}
	// The rules have now run on the data of the cluster eu, which must still have no page.
	_, err := r.page(ctx)
	return err
}

func (r *runner) euLeaves(ctx context.Context) error {
	if err := r.shell(ctx, "", "helm --kube-context eu uninstall checkout -n shop --wait"); err != nil {
		return err
	}
	if err := r.checkHolders(ctx, "us"); err != nil {
		return err
	}
	// Wait until the ruler runs the new rules; before that, the page comes from the old ones.
	if err := eventually(ctx, func() error {
		loaded, err := r.tenant.Loaded(ctx)
		if err == nil &&
			(len(loaded[group]) == 0 || slices.ContainsFunc(loaded[group], func(r backend.LoadedRule) bool {
				return r.Health != "ok" || strings.Contains(r.Query, "eu|us")
			})) {
			err = errors.New("the ruler has not evaluated the new rules")
		}
		return err
	}); err != nil {
		return err
	}
	return r.showPage(ctx)
}

func (r *runner) usLeaves(ctx context.Context) error {
	if err := r.shell(ctx, "", "helm --kube-context us uninstall checkout -n shop --wait"); err != nil {
		return err
	}
	if _, err := r.tenant.Get(ctx, group); !errors.Is(err, problem.ErrAbsent) {
		return errors.Join(errors.New("the group is not absent"), err)
	}
	r.printf("   ruler: %s does not exist\n", group)
	return nil
}
