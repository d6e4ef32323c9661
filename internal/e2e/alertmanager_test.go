package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/backendtest"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func TestAlertmanagerSecretContract(t *testing.T) {
	t.Parallel()
	backendtest.Router{Dialect: routing.Alertmanager, ConditionalWrite: true, Open: func(t *testing.T) backend.Router {
		r, err := alertmanager.SecretDriver.Open(backend.Server{Storage: backend.Storage{
			Cluster: stack.EU.Config, Namespace: "default", Secret: nameOf(t.Name()), Key: "alertmanager.yaml",
			MountPath: "/etc/alertmanager/config",
		}})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}}.Test(t)
}

// Only this test uses the Secret that the Alertmanager loads. us reaches it in eu, as in a hub.
func TestAScrapedOutageReachesAWebhook(t *testing.T) {
	e := setupMonitored(t)
	hooks, hub := testbed.NewWebhooks(), e.hub()
	t.Cleanup(hooks.Close)
	plain := func(kubeconfig *v1alpha1.SecretKeyRef) func(*v1alpha1.ProviderConfigSpec) {
		return func(c *v1alpha1.ProviderConfigSpec) {
			c.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: e.AlertmanagerURL, ConfigSecret: &v1alpha1.ConfigSecret{
				Namespace: testbed.MonitoringNamespace, Name: testbed.AlertmanagerSecret,
				KubeconfigSecretRef: kubeconfig,
			}}
		}
	}
	e.eu.create(e.eu.config(e.onPrometheus, plain(nil)))
	e.us.create(e.us.config(e.onVictoriaMetrics, plain(hub)))
	nobody := e.contactPoint("nobody")
	nobody.ForProvider.Integrations = nil
	e.eu.create(nobody, e.policy("root", "{receiver: nobody, groupBy: ['...'], groupWait: 1s}"))
	// These two are Ready only once the Alertmanager has loaded them.
	e.eu.install(e.inhibitRule(), e.template("shop.tmpl", `{{ define "shop.title" }}{{ .Status }}{{ end }}`))

	for name, s := range map[string]*testCluster{"Prometheus": e.eu, "vmalert": e.us} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own := *e.env
			own.t = t
			s := &testCluster{Cluster: s.Cluster, env: &own}
			job := "outage-" + s.Name
			e.Target.Serve(job, 10, 0)
			pager, group, o := s.contactPoint(s.Name), s.ruleGroup("fast"), s.slo(job)
			group.ForProvider.Interval, o.ForProvider.GroupRef = "5s", &xpv2.Reference{Name: "fast"}
			pager.ForProvider.Integrations[0] = webhook(hooks.URL + "/" + s.Name)
			never := s.muteTiming("never-"+s.Name, v1alpha1.TimeInterval{Years: []string{"2001"}})
			s.install(group, o, pager, never, s.branch(s.Name, 0, fmt.Sprintf(
				`{matchers: ['cluster="%s"'], receiverRef: {name: %[1]s}, muteTimings: [never-%[1]s]}`, s.Name)))
			s.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
			s.shows(o, v1alpha1.TypeRouted, corev1.ConditionTrue, v1alpha1.ReasonReceived, `"`+s.Name+`"`)
			s.must(equal(hooks.Received("/"+s.Name, nil), nil))

			e.Target.Serve(job, 0, 1000)
			s.says(0, "drill --yes "+job, `The page got through to "`+s.Name+`"`)
			var page testbed.Alert
			s.eventually(func() error {
				for _, page = range hooks.Received("/"+s.Name, map[string]string{
					"alertname": slo.BurnAlert, "severity": "critical", "slo": e.name + "/" + job, "drill": "",
				}) {
					return nil
				}
				return errors.New("no page has arrived")
			})
			summary := regexp.MustCompile(`^SLO \S+ in cluster ` + s.Name + ` is burning its 30d error budget [\d.]+ ` +
				`times .* In the last 1h, [\d.]+% of events failed, where 0\.1% may\. [\d.]+% of the budget is left`)
			if !summary.MatchString(page.Annotations["summary"]) {
				t.Errorf("the page says %q", page.Annotations["summary"])
			}
			s.await(o, func() error {
				if left := o.AtProvider.BudgetRemaining; left == nil || *left >= 1 || *left < 0.8 {
					return fmt.Errorf("want a budget that a minute or two of outage has spent, have %+v", o.AtProvider)
				}
				return nil
			})
			// The page can arrive before VictoriaMetrics shows its series ALERTS.
			s.eventually(func() error {
				stdout, _, code := s.plugin("", "why", job)
				return errors.Join(equal(code, 0),
					contains(stdout, "the Alertmanager has the alert", `receiver "`+s.Name+`"`))
			})
			s.says(0, "list --wide --config="+e.name, e.name+"/"+job, s.Name)
			s.says(0, "gate "+job, e.name+"/"+job)
			s.says(1, "gate --min-budget=100 "+job, "the budget is under 100%")
			// A replay has whole minutes, so it may not have reached the outage yet.
			s.eventually(func() error {
				stdout, stderr, code := s.plugin("", "backtest", "--since=1h", job)
				return errors.Join(equal(code, 0), contains(stdout+stderr, "Budget left at the end"))
			})
		})
	}
}

const handMadeAlertmanager = `# Kept by hand.
global:
  resolve_timeout: 7m
templates:
  - /etc/alertmanager/config/*.tmpl
inhibit_rules:
  - target_matchers:
      - alertname = Noise
route:
  receiver: theirs
  routes:
    - receiver: "null"
      matchers:
        - alertname = "Heartbeat"
receivers:
  - name: "null"
  - name: theirs
    webhook_configs:
      - url: http://127.0.0.1/their-secret-token
`

func TestASecretThatNobodyLoads(t *testing.T) {
	e := setupMonitored(t)
	secret := &corev1.Secret{ObjectMeta: e.meta("alertmanager")}
	secret.Data = map[string][]byte{"alertmanager.yml": []byte(handMadeAlertmanager), "key.der": {0xff, 0}}
	point := e.contactPoint("unloaded")
	e.eu.create(secret, point, e.eu.config(func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler, c.Alertmanager = v1alpha1.RulerConfig{}, &v1alpha1.AlertmanagerConfig{
			URL: e.AlertmanagerURL, ConfigSecret: &v1alpha1.ConfigSecret{Namespace: e.name, Name: secret.Name},
		}
	}))
	e.eu.shows(point, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable,
		`no key "alertmanager.yaml", only alertmanager.yml, key.der`)

	store := func(text string) {
		e.eu.edit(secret, func() { secret.Data["alertmanager.yaml"] = []byte(text) })
	}
	store(handMadeAlertmanager + "        max_alerts: their-secret-token\n")
	e.eu.unready(point, v1alpha1.ReasonRejected, "loader refuses", "amtool check-config")
	e.must(equal(strings.Contains(e.eu.events()+point.GetCondition(xpv2.TypeReady).Message, "their-s"), false))

	store(handMadeAlertmanager)
	e.eu.unready(point, v1alpha1.ReasonNotLoaded, "configSecret")
	e.must(errors.Join(e.eu.read(secret), contains(string(secret.Data["alertmanager.yaml"]), "unloaded")))
	inhibit, template := e.inhibitRule(), e.template("shop.tmpl", "{{ .Status }}")
	e.eu.create(inhibit, template)
	e.eu.unready(inhibit, v1alpha1.ReasonNotLoaded)
	e.eu.unready(template, v1alpha1.ReasonNotLoaded)
	e.must(errors.Join(e.eu.read(secret), equal(string(secret.Data["shop.tmpl"]), "{{ .Status }}")))

	// A key that holds something else is not overwritten by a template of its name.
	clash := e.template("key.der", "text")
	e.eu.create(clash)
	e.eu.unready(clash, v1alpha1.ReasonWaiting, "adopt")
	e.eu.remove(point, inhibit, template, clash)
	secret.Data = nil
	e.must(errors.Join(e.eu.read(secret), equal(secret.Data, map[string][]byte{
		"alertmanager.yaml": []byte(handMadeAlertmanager), "alertmanager.yml": []byte(handMadeAlertmanager),
		"key.der": {0xff, 0},
	})))
}
