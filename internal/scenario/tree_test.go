package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// A treeKind is a routing backend, with what it can do.
type treeKind string

const (
	alertmanager treeKind = "alertmanager"
	// grafana has conditional writes, and oldGrafana has none.
	grafana    treeKind = "grafana"
	oldGrafana treeKind = "old-grafana"
)

// A tree is an env whose configs have a routing backend.
type tree struct {
	*env
	kind treeKind
	// router is the test's tenant. The test's own calls to it are not recorded.
	router *memory.Router

	statesMu sync.Mutex
	// states has the configuration after each of the providers' writes.
	states []routing.Config
}

// onEveryBackend runs a test on each kind of routing backend.
func onEveryBackend(t *testing.T, test func(*tree), edits ...configEdit) {
	t.Helper()
	for _, kind := range []treeKind{alertmanager, grafana, oldGrafana} {
		t.Run(string(kind), func(t *testing.T) { runTree(t, kind, test, edits...) })
	}
}

// runTree runs a test on two clusters whose configs have a ruler and a routing backend.
func runTree(t *testing.T, kind treeKind, test func(*tree), edits ...configEdit) {
	t.Helper()
	runBare(t, inmemory.Options{}, func(fleet *env) {
		e := &tree{env: fleet, kind: kind}
		section, name := withAlertmanager, v1alpha1.BackendAlertmanager
		if kind != alertmanager {
			section, name = withGrafana, v1alpha1.BackendGrafana
		}
		can := drivers.Router(string(name)).Capabilities
		can.ConditionalWrite = kind == grafana
		e.router = memory.NewRouter(memory.RouterOptions{
			Capabilities: can, Config: routing.Config{Dialect: routing.Dialect(name)},
		})
		e.fleet.SetRouter(inmemory.RouterOf(e.eu.config(section), name), e.router)
		e.intercept(e.keepStates)
		for _, s := range e.clusters() {
			s.create(s.config(append([]configEdit{section}, edits...)...))
		}
		test(e)
	})
}

func withAlertmanager(c *v1alpha1.ProviderConfigSpec) {
	c.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: "http://cortex.test", Tenant: "shop"}
}

func withGrafana(c *v1alpha1.ProviderConfigSpec) {
	c.Grafana = &v1alpha1.GrafanaConfig{URL: "http://grafana.test", OrgID: 2}
}

// keepStates keeps every state that a write leaves, so that a test can tell what never happened.
func (e *tree) keepStates(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
	if call.Method != inmemory.Write || call.ToRuler() {
		return send(ctx)
	}
	e.statesMu.Lock()
	defer e.statesMu.Unlock()
	err := send(ctx)
	if c := e.whole(); c.Root != nil {
		e.states = append(e.states, c)
	}
	return err
}

// whole gives all that the backend holds, secrets included, without its version.
func (e *tree) whole() routing.Config {
	c := e.router.Unredacted()
	c.Version = ""
	return c
}

// handMade gives the backend a customised root with two routes. It returns a
// check that all is exactly as it was then.
func (e *tree) handMade() (restored func()) {
	hook := func(name string) routing.Receiver {
		return routing.Receiver{Name: name, Integrations: []routing.Integration{
			{Type: "webhook", Settings: routing.Settings{"url": "https://example.org/" + name}},
		}}
	}
	is := func(name, op, value string) []routing.Matcher {
		return []routing.Matcher{{Name: name, Op: op, Value: value}}
	}
	e.router.Replace(routing.Config{
		Receivers: []routing.Receiver{hook("by-hand"), hook("dba")},
		Root: &routing.Route{Receiver: "by-hand", GroupWait: new(model.Duration(time.Minute)), Routes: []routing.Route{
			{Matchers: is("team", "=", "db"), Receiver: "dba", Routes: []routing.Route{
				{Matchers: is("env", "=~", "dev|test"), Receiver: "by-hand"},
			}},
			{Matchers: is("team", "=", "web"), Receiver: "by-hand", Continue: true},
		}},
	})
	before := e.whole()
	return func() {
		e.t.Helper()
		e.eventually(func() error { return equal(e.whole(), before) })
	}
}

// clear deletes all managed resources.
func (e *env) clear() {
	e.t.Helper()
	for _, s := range e.clusters() {
		for _, o := range s.objects() {
			s.delete(o)
		}
	}
}

// went checks the receivers that an alert would have reached so far, in order.
func (e *tree) went(labels string, want ...string) {
	e.t.Helper()
	e.statesMu.Lock()
	defer e.statesMu.Unlock()
	var got []string
	for _, c := range e.states {
		got = append(got, e.receivers(c, labels))
	}
	e.must(equal(slices.Compact(got), want))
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
	e.eventually(func() error { return check(e.whole()) })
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

func adopting(p *v1alpha1.NotificationPolicy) *v1alpha1.NotificationPolicy {
	p.ForProvider.Adopt = true
	return p
}

func (e *env) branch(name string, priority int32, route string) *v1alpha1.NotificationRoute {
	e.t.Helper()
	o := &v1alpha1.NotificationRoute{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Priority, o.ForProvider.Route = e.managed(), &priority, e.route(route)
	return o
}

// contactPoint gives a webhook.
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
