package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/drill"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// pagingSLO installs the SLO checkout, and a tree that sends its page to the path /pager.
func (e *env) pagingSLO() *testbed.Webhooks {
	hooks := testbed.NewWebhooks()
	e.t.Cleanup(hooks.Close)
	pager := e.contactPoint("pager")
	pager.ForProvider.Integrations[0] = webhook(hooks.URL + "/pager")
	policy := e.policy("root", "{receiver: pager, groupBy: ['...'], groupWait: 1s}")
	e.eu.create(pager, policy)
	e.eu.install(e.slo("checkout"))
	e.eu.ready(pager, policy)
	return hooks
}

// drillGroups checks how many groups of drills the tenant has.
func (e *env) drillGroups(want int) error {
	all, err := e.tenant.List(e.t.Context())
	drills := slices.DeleteFunc(rules.SortedAddresses(all), func(a rules.Address) bool {
		return !strings.HasPrefix(a.Group, "drill-")
	})
	return errors.Join(err, equal(len(drills), want))
}

// stopDrill starts a drill, and sends it a signal once its rule is stored.
func (e *env) stopDrill(signal syscall.Signal) (output string, code int) {
	cmd := exec.CommandContext(e.t.Context(), stack.Program("kubectl-slo"), "drill", "checkout", "--yes",
		"--kubeconfig="+stack.Kubeconfig, "--context=eu", "--namespace="+e.name)
	var out strings.Builder
	cmd.Stdout = &out
	e.must(cmd.Start())
	e.eventually(func() error { return e.drillGroups(1) })
	e.must(cmd.Process.Signal(signal))
	_ = cmd.Wait() // The exit code says how it ended.
	return out.String(), cmd.ProcessState.ExitCode()
}

// ownCortex starts a Cortex with other flags than the stack's.
func ownCortex(t *testing.T, flags ...string) *testbed.Stack {
	t.Helper()
	dir := filepath.Join(stack.Dir, nameOf(t.Name()))
	s, err := testbed.StartCortex(t.Context(), testbed.Options{Dir: dir, CortexArgs: flags})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

func TestDrillReachesAWebhook(t *testing.T) {
	e := setupTree(t, nil)
	hooks := e.pagingSLO()
	e.eu.says(2, "drill checkout", "notifies pager", "nothing was sent")
	e.must(e.drillGroups(0))

	stdout, stderr, code := e.eu.plugin("y\n", "drill", "checkout")
	t.Log(stderr, stdout)
	e.must(errors.Join(equal(code, 0), contains(stdout, `The page got through to "pager"`), e.drillGroups(0)))
	page := map[string]string{"drill": "true", "slo": e.name + "/checkout", "severity": "critical", "cluster": "eu"}
	e.eventually(func() error { return equal(hooks.Paths(page), []string{"/pager"}) })

	stdout, code = e.stopDrill(syscall.SIGINT)
	e.must(errors.Join(equal(code, 2), contains(stdout, "interrupted", "the rule is gone"), e.drillGroups(0)))

	e.stopDrill(syscall.SIGKILL)
	e.eu.says(0, "release --cluster=eu --write-window=1s --config="+e.name+" drill/checkout", "Drill")
	e.must(e.drillGroups(0))
}

func TestDrillNamesARulerWithoutAlertmanager(t *testing.T) {
	t.Parallel()
	// This Cortex also has its APIs under other paths, which the drill must follow.
	cortex := ownCortex(t, "-ruler.alertmanager-url=", "-http.prometheus-http-prefix=/metrics-api",
		"-http.alertmanager-http-prefix=/am", "-alertmanager.web.external-url=http://127.0.0.1/am")
	e := bare(t)
	var err error
	e.tenant, err = cortex.Tenant(e.name)
	e.must(err)
	e.eu.allowUsages()
	e.eu.create(e.eu.config(func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.URL, c.Ruler.PrometheusPrefix = cortex.RulerURL, "/metrics-api"
		c.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: cortex.RulerURL, Tenant: e.name, Prefix: "/am"}
	}))
	hooks := e.pagingSLO()

	report, code := answer[drill.Report](e.eu, "", "drill", "checkout", "--yes", "--timeout=20s")
	var steps []string
	for _, s := range report.Steps {
		steps = append(steps, fmt.Sprint(s.Name, " ", s.Status))
	}
	e.must(errors.Join(
		equal(code, 1), equal(report.Cause, "NotReceived"), contains(report.Summary, "-ruler.alertmanager-url"),
		equal(steps, []string{"rule OK", "alert OK", "hand-over Broken", "clean-up OK"}),
		equal(hooks.Paths(nil), nil), e.drillGroups(0),
	))
}
