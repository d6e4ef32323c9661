package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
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

func (e *env) ruleNamespace(name string, groups ...v1alpha1.FileGroup) *v1alpha1.RuleNamespace {
	o := &v1alpha1.RuleNamespace{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Groups = e.managed(), groups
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
	g, err := e.ruler.Read(e.t.Context(), at(address))
	e.must(err)
	if !g.Exists() {
		e.t.Fatalf("there is no group %s", address)
	}
	return g
}

// store writes a group as another tool would.
func (e *env) store(address string, list ...rules.Rule) {
	e.t.Helper()
	e.must(e.ruler.Write(e.t.Context(), at(address), rules.Group{Name: at(address).Group, Rules: list}))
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
	all, err := e.ruler.List(e.t.Context())
	if err != nil {
		return err
	}
	got := contents{}
	for a, g := range all.Documents {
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

// stores waits until a group is exactly as given.
func (e *env) stores(address string, want rules.Group) {
	e.t.Helper()
	e.eventually(func() error {
		got, err := e.ruler.Read(e.t.Context(), at(address))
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
		g, err := e.ruler.Read(e.t.Context(), at(address))
		if got := unmarked(g); err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("%s has %q, want %q", address, got, want)
		}
		return err
	})
}

// sloSize gives the number of rules that an SLO has.
func (e *env) sloSize() int {
	e.t.Helper()
	probe := e.slo("probe")
	e.eu.install(probe)
	defer e.eu.remove(probe)
	return len(e.stored("probe/probe").Rules)
}

// roomForTwoSLOs sets the ruler's limit, so that a group is one rule too small for three SLOs.
func (e *env) roomForTwoSLOs() (size, limit int) {
	e.t.Helper()
	size = e.sloSize()
	e.ruler.SetLimits(groupLimit, 3*size-1)
	return size, 3*size - 1
}
