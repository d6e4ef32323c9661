package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/testbed"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// A tree is an env whose configs have a routing backend.
type tree struct {
	*env
	// direct and url reach it without the proxy. org is nil for Alertmanager.
	direct backend.Router
	url    string
	org    *standin.Org
}

// onEveryBackend runs a test on Cortex, and on the stand-in for Grafana with and
// without its routing tree API.
func onEveryBackend(t *testing.T, test func(*tree)) {
	t.Helper()
	t.Parallel()
	t.Run("cortex", func(t *testing.T) { test(setupTree(t, nil)) })
	t.Run("grafana", func(t *testing.T) { test(setupTree(t, new(standin.Current))) })
	t.Run("old", func(t *testing.T) { test(setupTree(t, new(standin.Old))) })
}

// setupTree gives a parallel test a Grafana in a mode, or for nil a tenant of Cortex.
func setupTree(t *testing.T, mode *standin.Mode, edits ...func(*v1alpha1.ProviderConfigSpec)) *tree {
	t.Helper()
	t.Parallel()
	return setupTreeAlone(t, mode, edits...)
}

// setupTreeAlone is setupTree for a test that runs while no other does.
func setupTreeAlone(t *testing.T, mode *standin.Mode, edits ...func(*v1alpha1.ProviderConfigSpec)) *tree {
	t.Helper()
	e := &tree{env: bare(t), url: stack.RulerURL}
	e.listPath = "/api/v1/alerts"
	section := func(c *v1alpha1.ProviderConfigSpec) {
		c.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: e.proxy.URL, Tenant: e.name}
	}
	var err error
	e.direct, err = alertmanager.Driver.Open(backend.Server{Identity: backend.Identity{URL: e.url, Tenant: e.name}})
	e.must(err)
	if mode != nil {
		// The server stays up for the finalizers.
		server := standin.New(standin.Options{Mode: *mode, Anonymous: true})
		e.url, e.org, e.listPath = httptest.NewServer(server).URL, server.NewOrg(),
			"/api/v1/provisioning/contact-points"
		e.proxy.Close()
		e.proxy, err = testbed.NewProxy(e.url, nil)
		e.must(err)
		e.direct, err = grafana.RouterDriver.Open(backend.Server{Identity: backend.Identity{
			URL: e.url, OrgID: e.org.ID,
		}})
		e.must(err)
		section = func(c *v1alpha1.ProviderConfigSpec) {
			c.Ruler, c.Grafana = v1alpha1.RulerConfig{}, &v1alpha1.GrafanaConfig{URL: e.proxy.URL, OrgID: e.org.ID}
		}
	}
	for _, s := range e.clusters() {
		s.allowUsages()
		s.create(s.config(append([]func(*v1alpha1.ProviderConfigSpec){section}, edits...)...))
	}
	return e
}

// receivers says where an alert goes. Its labels are as in a=b,c=d.
func (e *tree) receivers(c routing.Config, labels string) string {
	e.t.Helper()
	set := map[string]string{}
	for pair := range strings.SplitSeq(labels, ",") {
		name, value, _ := strings.Cut(pair, "=")
		set[name] = value
	}
	deliveries, err := routing.Read(c).Deliveries(set)
	e.must(err)
	var names []string
	for _, d := range deliveries {
		names = append(names, d.Receiver)
	}
	return strings.Join(names, ",")
}

// awaitConfig waits until a check passes on what the backend has.
func (e *tree) awaitConfig(check func(routing.Config) error) {
	e.t.Helper()
	e.eventually(func() error {
		c, err := e.direct.Read(e.t.Context(), routing.Address{})
		if err != nil {
			return err
		}
		return check(c)
	})
}

func (e *tree) goes(labels, want string) {
	e.t.Helper()
	e.awaitConfig(func(c routing.Config) error { return equal(e.receivers(c, labels), want) })
}

// branches waits for the receivers of the routes under the root, in order.
func (e *tree) branches(want ...string) {
	e.t.Helper()
	e.awaitConfig(func(c routing.Config) error {
		var got []string
		for _, r := range cmp.Or(c.Root, &routing.Route{}).Unmarked().Routes {
			got = append(got, r.Receiver)
		}
		return equal(got, want)
	})
}

// hook waits for the URL of a contact point; "" is for one that does not exist.
func (e *tree) hook(name, want string) {
	e.t.Helper()
	e.awaitConfig(func(c routing.Config) error {
		got := ""
		if i := slices.IndexFunc(c.Receivers, func(r routing.Receiver) bool { return r.Name == name }); i >= 0 {
			got = fmt.Sprint(c.Receivers[i].Integrations[0].Settings["url"])
		}
		return equal(got, want)
	})
}

// call makes a request as a person would, past the provider.
func (e *tree) call(method, path, body string) string {
	e.t.Helper()
	return e.send(method, path, body, http.Header{"X-Disable-Provenance": {"true"}})
}

// send makes a request past the provider, with further headers.
func (e *tree) send(method, path, body string, header http.Header) string {
	e.t.Helper()
	r, err := http.NewRequestWithContext(e.t.Context(), method, e.url+path, strings.NewReader(body))
	e.must(err)
	r.Header.Set("X-Scope-OrgID", e.name)
	if e.org != nil {
		r.Header = http.Header{
			"X-Grafana-Org-Id": {strconv.FormatInt(e.org.ID, 10)}, "Content-Type": {"application/json"},
		}
	}
	maps.Copy(r.Header, header)
	resp, err := http.DefaultClient.Do(r)
	e.must(err)
	defer resp.Body.Close() //nolint:errcheck // Nothing is lost if this fails.
	answer, err := io.ReadAll(resp.Body)
	if e.must(err); resp.StatusCode >= http.StatusMultipleChoices {
		e.t.Fatalf("%s %s: %s: %s", method, path, resp.Status, answer)
	}
	return string(answer)
}

const (
	handMadeFile = `# Ask the platform team before editing.
global: {smtp_auth_password: hand-made-password}
templates: [hand.tmpl]
route:
  receiver: by-hand
  group_wait: 60s
  routes:
    - {match: {team: db}, receiver: dba, routes: [{match_re: {env: dev|test}, receiver: by-hand}]}
    - {matchers: ['team = "web"'], receiver: by-hand, continue: true}
inhibit_rules:
  - {source_matchers: [severity=critical], target_matchers: [severity=warning], equal: [slo]}
receivers:
  - name: by-hand
  - name: dba
    webhook_configs: [{url: "https://example.org/dba", http_config: {authorization: {credentials: hand-made-token}}}]
`
	handMadeTree = `{"receiver": "by-hand", "group_wait": "60s", "routes": [
	{"object_matchers": [["team", "=", "db"]], "receiver": "dba",
		"routes": [{"object_matchers": [["env", "=~", "dev|test"]], "receiver": "by-hand"}]},
	{"object_matchers": [["team", "=", "web"]], "receiver": "by-hand", "continue": true}]}`
)

// handMade gives the backend a customised root with two routes. It returns a
// check that all is exactly as it was then.
func (e *tree) handMade() (restored func()) {
	e.t.Helper()
	if e.org == nil {
		body, err := json.Marshal(struct {
			Config    string            `json:"alertmanager_config"`
			Templates map[string]string `json:"template_files"`
		}{handMadeFile, map[string]string{"hand.tmpl": `  {{ define "hand" }}` + "\nmade\n{{ end }}"}})
		e.must(err)
		e.call(http.MethodPost, "/api/v1/alerts", string(body))
	} else {
		for _, name := range []string{"by-hand", "dba"} {
			e.call(http.MethodPost, "/api/v1/provisioning/contact-points",
				fmt.Sprintf(
					`{"name": %q, "type": "webhook",
					"settings": {"url": "https://example.org/%[1]s", "password": "hand-made-token"}}`, name))
		}
		e.call(http.MethodPut, "/api/v1/provisioning/policies", handMadeTree)
	}
	before := e.everything()
	return func() {
		e.t.Helper()
		e.eventually(func() error { return equal(e.everything(), before) })
	}
}

// everything gives all that the backend holds, secrets included, without any of
// the provider's code.
func (e *tree) everything() []string {
	e.t.Helper()
	if e.org != nil {
		integrations, err := json.Marshal(e.org.Integrations(""))
		e.must(err)
		return []string{
			e.call(http.MethodGet, "/api/v1/provisioning/policies", ""),
			e.call(http.MethodGet, "/api/v1/provisioning/mute-timings", ""), string(integrations),
		}
	}
	var envelope struct {
		Config    string            `json:"alertmanager_config"`
		Templates map[string]string `json:"template_files"`
	}
	e.must(yaml.Unmarshal([]byte(e.call(http.MethodGet, "/api/v1/alerts", "")), &envelope))
	meaning, err := yaml.YAMLToJSON([]byte(envelope.Config))
	e.must(err)
	comment, _, _ := strings.Cut(envelope.Config, "\n")
	return []string{comment, string(meaning), fmt.Sprint(envelope.Templates)}
}

// route reads a route as a user writes it.
func (e *env) route(text string) *v1alpha1.Route {
	e.t.Helper()
	r := &v1alpha1.Route{}
	e.must(yaml.UnmarshalStrict([]byte(text), r))
	return r
}

func (e *env) policy(name, route string) *v1alpha1.NotificationPolicy {
	e.t.Helper()
	o := &v1alpha1.NotificationPolicy{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Route = e.managed(), e.route(route)
	return o
}

func (e *env) branch(name string, priority int32, route string) *v1alpha1.NotificationRoute {
	e.t.Helper()
	o := &v1alpha1.NotificationRoute{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Priority, o.ForProvider.Route = e.managed(), &priority, e.route(route)
	return o
}

// contactPoint gives a webhook. No alert fires in a test that leaves its URL.
func (e *env) contactPoint(name string) *v1alpha1.ContactPoint {
	o := &v1alpha1.ContactPoint{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Integrations = e.managed(),
		[]v1alpha1.Integration{webhook("https://example.org/" + name)}
	return o
}

func webhook(url string) v1alpha1.Integration {
	return v1alpha1.Integration{Type: "webhook", Settings: &extv1.JSON{Raw: fmt.Appendf(nil, `{"url": %q}`, url)}}
}

func (e *env) muteTiming(name string, intervals ...v1alpha1.TimeInterval) *v1alpha1.MuteTiming {
	o := &v1alpha1.MuteTiming{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Intervals = e.managed(), intervals
	return o
}

// rival gives a policy that sends every alert to a contact point of its name.
func (e *env) rival(name string) *v1alpha1.NotificationPolicy {
	e.t.Helper()
	return e.policy(name, "{receiverRef: {name: "+name+"}}")
}
