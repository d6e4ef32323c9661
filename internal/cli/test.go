package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/internal/alerttest"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

type testFlags struct {
	cluster, start  string
	outage, verbose bool
}

func (a *app) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "test FILE...",
		Short:       "Run scenarios without a cluster, from traffic to receiver",
		Annotations: map[string]string{moreFormats: string(formatJUnit)},
		Long: `Run scenarios without a cluster. The manifests' rules run on Prometheus's engine over
the traffic that a test file describes, and their alerts go through the routing tree
with its delays, inhibitions and timings. A test says who must be notified, and when.

With --outage, the files are manifests and no test file is needed: each SLO fails in
turn, and the command prints who is paged.

The exit code is 1 if a test fails, or if an outage pages nobody.`,
		Example: `  # Who is paged if each SLO fails?
  kubectl slo test --outage slos/ routing/

  # Run the test files in a folder, with a report for CI
  kubectl slo test tests/ -o junit > report.xml`,
	}
	var f testFlags
	cmd.Flags().BoolVar(&f.outage, "outage", false, "Fail each SLO of the manifests in turn, and print who is paged")
	cmd.Flags().StringVar(&f.start, "start", "",
		"With --outage, when it begins, such as 2026-03-07T03:00:00Z. By default, noon UTC on a Wednesday")
	cmd.Flags().StringVar(&f.cluster, "cluster", "", "The cluster's name, in place of the test file's or the config's")
	cmd.Flags().BoolVar(&f.verbose, "timeline", false, "Print the timeline of what passes, too")
	return takesFiles(cmd, func(ctx context.Context, files []string) error {
		if f.outage {
			return a.testOutages(ctx, files, f)
		}
		if f.start != "" {
			return errors.New("--start goes with --outage; in a test file, set start on the test")
		}
		return a.testFiles(ctx, files, f)
	})
}

// system loads manifests for a test. Objects without a namespace never get the kubeconfig's,
// so that a test gives the same result on every machine.
func (a *app) system(ctx context.Context, files []string, namespace, cluster string) (
	*alerttest.System, input.Problems, error,
) {
	docs, problems := input.Read(files, a.In)
	options := admission.Options{Namespace: cmp.Or(*a.kube.Namespace, namespace, metav1.NamespaceDefault)}
	set, found, err := manifest.Load(ctx, docs, options)
	if problems = append(problems, found...); err != nil || problems.Failed() {
		return nil, problems, err
	}
	system, found := alerttest.NewSystem(ctx, set, cluster)
	return system, append(problems, found...), nil
}

// scenarios reads the test files, and checks all of them before any runs.
func (a *app) scenarios(ctx context.Context, files []string, cluster string) ([]alerttest.Scenario, error) {
	docs, problems := input.Read(files, a.In)
	var all []alerttest.Scenario
	for _, d := range docs {
		if d.At("kind") != nil {
			// A folder may have manifests beside its tests.
			continue
		}
		file, found := alerttest.ReadFile(d)
		if problems = append(problems, found...); found.Failed() {
			continue
		}
		system, found, err := a.system(ctx, file.Manifests, file.Namespace, cmp.Or(cluster, file.Cluster))
		if problems = append(problems, found...); err != nil {
			return nil, err
		} else if found.Failed() {
			continue
		}
		scenarios, found := system.Scenarios(ctx, file)
		all, problems = append(all, scenarios...), append(problems, found...)
	}
	if len(all) == 0 && !problems.Failed() {
		problems = append(problems, input.Problem{
			Severity: input.Error,
			Message:  "the files have no tests; to try manifests without a test file, add --outage",
		})
	}
	return all, a.report(problems)
}

func (a *app) testFiles(ctx context.Context, files []string, f testFlags) error {
	scenarios, err := a.scenarios(ctx, files, f.cluster)
	if err != nil {
		return err
	}
	type outcome struct {
		alerttest.Result
		err error
	}
	var results testResults
	outcomes := manifest.InParallel(scenarios, func(sc alerttest.Scenario) (o outcome) {
		a.progress("Running " + sc.Name)
		o.Result, o.err = sc.Run(ctx)
		return o
	})
	a.progress("")
	for i, o := range outcomes {
		if o.err != nil {
			return fmt.Errorf("%s: %w", scenarios[i].Name, o.err)
		}
		results.Tests = append(results.Tests, o.Result)
	}
	results.Passed = !slices.ContainsFunc(results.Tests, func(r alerttest.Result) bool { return len(r.Failures) > 0 })
	return a.printTests(results, results.cases(), func() string { return results.text(f.verbose) }, results.Passed)
}

func (a *app) testOutages(ctx context.Context, files []string, f testFlags) error {
	var start time.Time
	if f.start != "" {
		var err error
		if start, err = alerttest.ParseStart(f.start); err != nil {
			return fmt.Errorf("--start %w", err)
		}
	}
	system, problems, err := a.system(ctx, files, "", f.cluster)
	if err := cmp.Or(err, a.report(problems)); err != nil {
		return err
	}
	var results outageResults
	results.SLOs, err = system.Outages(ctx, start, a.progress)
	if a.progress(""); err != nil {
		return err
	}
	if len(results.SLOs) == 0 {
		return a.report(input.Problems{{
			Severity: input.Error, Message: "the files have no SLO; with --outage, give manifests and not test files",
		}})
	}
	results.Passed = !slices.ContainsFunc(results.SLOs, func(o alerttest.Outage) bool { return o.Link != nil })
	return a.printTests(results, results.cases(), func() string { return results.text(f.verbose) }, results.Passed)
}

func (a *app) printTests(results any, cases []junitCase, text func() string, passed bool) error {
	if a.output == formatJUnit {
		return cmp.Or(writeJUnit(a.Out, cases), foundIf(!passed))
	}
	return cmp.Or(a.print(results, text), foundIf(!passed))
}
