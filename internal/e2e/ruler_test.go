package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// slo gives an SLO on the requests of the job of its name.
func (e *env) slo(name string, edits ...func(*v1alpha1.SLOParameters)) *v1alpha1.ServiceLevelObjective {
	o := &v1alpha1.ServiceLevelObjective{ObjectMeta: e.meta(name)}
	o.ManagedSpec = e.managed()
	o.ForProvider = v1alpha1.SLOParameters{Target: new(99.9),
		Indicator: &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{
			Errors: fmt.Sprintf(`http_requests_total{job=%q,code=~"5.."}`, name),
			Total:  fmt.Sprintf(`http_requests_total{job=%q}`, name),
		}}}
	for _, edit := range edits {
		edit(&o.ForProvider)
	}
	return o
}

func inGroup(name string) func(*v1alpha1.SLOParameters) {
	return func(p *v1alpha1.SLOParameters) { p.Group = name }
}

func (e *env) ruleGroup(name string, list ...v1alpha1.Rule) *v1alpha1.RuleGroup {
	o := &v1alpha1.RuleGroup{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Rules = e.managed(), list
	return o
}

func (e *env) ruleNamespace(name string) *v1alpha1.RuleNamespace {
	o := &v1alpha1.RuleNamespace{ObjectMeta: e.meta(name)}
	o.ManagedSpec = e.managed()
	return o
}

func record(name, expr string) v1alpha1.Rule {
	return v1alpha1.Rule{Record: name, Expr: intstr.FromString(expr)}
}

// at reads an address written as namespace/group.
func at(address string) rules.Address {
	namespace, group, _ := strings.Cut(address, "/")
	return rules.Address{Namespace: namespace, Group: group}
}

// stored reads a group, which must exist.
func (e *env) stored(address string) rules.Group {
	e.t.Helper()
	g, err := e.tenant.Get(e.t.Context(), at(address))
	e.must(err)
	return g
}

// store writes a group as another tool would.
func (e *env) store(address string, list ...rules.Rule) {
	e.t.Helper()
	e.must(e.tenant.Set(e.t.Context(), at(address).Namespace, rules.Group{Name: at(address).Group, Rules: list}))
}

// contents maps each group, as namespace/group, to its shares and foreign rules.
// A share is its key, without the test's name, and its holders.
type contents map[string][]string

// holds waits until the whole tenant has exactly these contents.
func (e *env) holds(want contents) {
	e.t.Helper()
	e.eventually(func() error { return e.compare(want) })
}

func (e *env) compare(want contents) error {
	all, err := e.tenant.List(e.t.Context())
	if err != nil {
		return err
	}
	got := contents{}
	for a, g := range all {
		var items []string
		doc := rules.Read(g)
		for _, share := range doc.Shares() {
			var holders []string
			for _, h := range share.Mark.Holders {
				holders = append(holders, h.Cluster)
			}
			items = append(items, strings.Replace(share.Key.String(), e.name+"/", "", 1)+" "+strings.Join(holders, ","))
		}
		for _, r := range doc.Foreign() {
			items = append(items, "foreign "+r.Name())
		}
		got[a.Namespace+"/"+a.Group] = items
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		return fmt.Errorf("the tenant (-want +got):\n%s", diff)
	}
	return nil
}

// polls waits until the providers have read the tenant n more times between them.
func (e *env) polls(n int) {
	e.t.Helper()
	want := e.proxy.Reads(e.listPath) + n
	e.eventually(func() error {
		if got := e.proxy.Reads(e.listPath); got < want {
			return fmt.Errorf("the tenant was listed %d times, want %d", got, want)
		}
		return nil
	})
}

// writes returns the writes that reach the backend during an action and the polls
// after it, with those that it refuses.
func (e *env) writes(action func()) []testbed.Write {
	e.t.Helper()
	before := len(e.proxy.Writes())
	action()
	e.polls(4)
	return e.proxy.Writes()[before:]
}

// quiet checks that an action, and the polls after it, write nothing.
func (e *env) quiet(action func()) {
	e.t.Helper()
	if writes := e.writes(action); len(writes) > 0 {
		e.t.Fatalf("want no write, have %d; the first is %s %s\n%s", len(writes), writes[0].Method, writes[0].Path,
			writes[0].Body)
	}
}

// settled checks that nothing is being written.
func (e *env) settled() {
	e.t.Helper()
	e.quiet(func() {})
}

// feed keeps counters rising until the test ends.
func (e *env) feed(counters ...testbed.Counter) {
	e.t.Helper()
	e.must(e.tenant.Feed(e.t.Context(), counters...))
}

// firing waits until exactly one alert with the labels fires.
func (e *env) firing(labels map[string]string) testbed.Alert {
	e.t.Helper()
	var alerts []testbed.Alert
	e.eventually(func() (err error) {
		if alerts, err = e.tenant.Firing(e.t.Context(), labels); err == nil && len(alerts) != 1 {
			err = fmt.Errorf("want one alert with %v, have %v", labels, alerts)
		}
		return err
	})
	return alerts[0]
}

// stores waits until a group is exactly as given.
func (e *env) stores(address string, want rules.Group) {
	e.t.Helper()
	e.eventually(func() error {
		got, err := e.tenant.Get(e.t.Context(), at(address))
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			err = fmt.Errorf("%s (-want +got):\n%s", address, diff)
		}
		return err
	})
}

// unmarked gives a group's expressions without their marks.
func unmarked(g rules.Group) []string {
	out := make([]string, len(g.Rules))
	for i, r := range g.Rules {
		out[i], _, _ = strings.Cut(r.Expr, "\n# provider-slo:")
	}
	return out
}

// expressions waits until a group has these expressions, apart from marks.
func (e *env) expressions(address string, want ...string) {
	e.t.Helper()
	e.eventually(func() error {
		g, err := e.tenant.Get(e.t.Context(), at(address))
		if got := unmarked(g); err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("%s has %q, want %q", address, got, want)
		}
		return err
	})
}
