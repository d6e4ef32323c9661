// Package backendtest is the contract that every backend must keep. The same
// tests run on the backends in memory, on the real servers and on the Grafana stand-in,
// so what is tested in memory holds for the others too.
package backendtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Ruler is a kind of ruler to test.
type Ruler struct {
	// Open gives an empty tenant that no other test uses.
	Open func(*testing.T) backend.Ruler
	// GroupLimit and RuleLimit are the tenant's, or zero for none.
	GroupLimit, RuleLimit int
	// Await waits for a check to pass, on a ruler that loads rules some time after
	// they are written. It is nil for one that does so at once.
	Await func(t *testing.T, check func() error)
}

// Test runs the contract.
func (s Ruler) Test(t *testing.T) {
	tests := map[string]func(tenant){
		"an empty tenant":          emptyTenant,
		"a group's life":           groupLife,
		"names stay text":          namesStayText,
		"values stay the same":     valuesStayTheSame,
		"settings":                 settings,
		"copies are separate":      groupCopiesAreSeparate,
		"an ended context":         rulerWithEndedContext,
		"a write from an old read": groupFromAnOldRead,
		"loaded rules":             s.loadedRules,
	}
	if s.RuleLimit > 0 {
		tests["a full group"] = s.fullGroup
	}
	if s.GroupLimit > 0 {
		tests["a full tenant"] = s.fullTenant
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := s.Open(t)
			defer r.Close()
			test(tenant{T: t, ruler: r})
		})
	}
}

type groups = map[rules.Address]rules.Group

type tenant struct {
	*testing.T
	ruler backend.Ruler
}

var home = rules.Address{Namespace: "shop", Group: "checkout"}

func group(a rules.Address, expressions ...string) rules.Group {
	g := rules.Group{Name: a.Group, Settings: rules.Settings{Interval: model.Duration(time.Minute)}}
	for i, expr := range expressions {
		g.Rules = append(g.Rules, rules.Rule{Record: fmt.Sprint("r", i), Expr: expr})
	}
	return g
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsAs(t *testing.T, err, class error) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Fatalf("got the error %v, want one of the class %q", err, class)
	}
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	// Cortex gives a zero offset for none.
	noOffset := cmp.Transformer("offset", func(s rules.Settings) string {
		if s.QueryOffset == nil {
			s.QueryOffset = new(model.Duration)
		}
		return fmt.Sprint(s.Interval, s.Limit, *s.QueryOffset, s.SourceTenants)
	})
	noVersion := cmpopts.IgnoreFields(rules.Group{}, "Version")
	if diff := cmp.Diff(want, got, noOffset, noVersion, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// write replaces whatever is stored.
func (t tenant) write(a rules.Address, g rules.Group) {
	t.Helper()
	if t.ruler.Capabilities().ConditionalWrite {
		g.Version = t.read(a).Version
	}
	must(t.T, t.ruler.Write(t.Context(), a, g))
}

func (t tenant) read(a rules.Address) rules.Group {
	t.Helper()
	g, err := t.ruler.Read(t.Context(), a)
	must(t.T, err)
	return g
}

// has checks the whole tenant, by its listing and by reading each group twice.
func (t tenant) has(want groups) {
	t.Helper()
	all, err := t.ruler.List(t.Context())
	must(t.T, err)
	same(t.T, want, all.Documents)
	same(t.T, 0, len(all.Unreadable))
	for a, listed := range all.Documents {
		for range 2 {
			if got := t.read(a); !reflect.DeepEqual(listed, got) {
				t.Fatalf("%s is listed as %#v, and read as %#v", a, listed, got)
			}
		}
	}
}

func emptyTenant(t tenant) {
	t.has(nil)
	same(t.T, rules.Group{Name: home.Group}, t.read(home))
	// Deleting what is not there is no error.
	t.write(home, rules.Group{Name: home.Group})
}

func groupLife(t tenant) {
	sibling := rules.Address{Namespace: home.Namespace, Group: "search"}
	namesake := rules.Address{Namespace: "lab", Group: home.Group}
	want := groups{home: group(home, "1", "2"), sibling: group(sibling, "3"), namesake: group(namesake, "4")}
	for a, g := range want {
		t.write(a, g)
	}
	t.has(want)

	want[home] = group(home, "5")
	t.write(home, want[home])
	t.has(want)

	t.write(home, rules.Group{Name: home.Group})
	delete(want, home)
	t.has(want)
	same(t.T, rules.Group{Name: home.Group}, t.read(home))
}

func groupFromAnOldRead(t tenant) {
	sibling := rules.Address{Namespace: home.Namespace, Group: "search"}
	t.write(home, group(home, "1"))
	first, second := group(home, "2"), group(home, "3")
	first.Version = t.read(home).Version
	second.Version = first.Version
	// A write to another group is not in the way.
	t.write(sibling, group(sibling, "4"))
	must(t.T, t.ruler.Write(t.Context(), home, first))

	if !t.ruler.Capabilities().ConditionalWrite {
		must(t.T, t.ruler.Write(t.Context(), home, second))
		t.has(groups{home: second, sibling: group(sibling, "4")})
		return
	}
	deletion, creation := rules.Group{Name: home.Group, Version: first.Version}, group(home, "5")
	for _, g := range []rules.Group{second, deletion, creation} {
		failsAs(t.T, t.ruler.Write(t.Context(), home, g), problem.ErrConflict)
	}
	t.has(groups{home: first, sibling: group(sibling, "4")})
}

func namesStayText(t tenant) {
	want := groups{}
	for _, name := range []string{
		"<<", "~", "null", "true", "1e3", "=", "- a: b #c", "? x", "*a", "a&b=c?d%20+", "a/b", "é 日本", `"`,
		// YAML prints a key of over 128 bytes in another form.
		fmt.Sprintf("%0170dx", 0),
	} {
		a := rules.Address{Namespace: name, Group: name}
		if t.ruler.Capabilities().NamespaceHasNoSlash {
			a.Namespace = strings.ReplaceAll(name, "/", "-")
		}
		want[a] = group(a, "1")
		t.write(a, want[a])
	}
	t.has(want)
}

// valuesStayTheSame has values that YAML libraries are known to change. Each
// must come back as it was written, or a neighbour's write would change it.
func valuesStayTheSame(t tenant) {
	g := group(home, "up\n# a comment", "  up\n  > 0", "     up\n   > 0\n", " up", "up\n\n")
	alert := rules.Rule{Alert: "A", Expr: "up", For: model.Duration(time.Minute), Annotations: map[string]string{}}
	for i, text := range []string{
		"\nfirst", "  first\nsecond", " first\n", "\n\tfirst", "\n", "first\n\n", "a \nb", "a\r\nb",
		"key: |4-\n    text", "<<", "null", "0x10", "2026-01-01", "{a, [b]}: #c",
	} {
		alert.Annotations[fmt.Sprint("a", i)] = text
	}
	alert.Labels = map[string]string{"severity": "\npage", "yes": "no"}
	g.Rules = append(g.Rules, alert)
	t.write(home, g)
	t.has(groups{home: g})
}

func settings(t tenant) {
	// Grafana returns no query offset, so its client relies on the mark's.
	g := group(home, "1\n# provider-slo:v1 key=RuleGroup~g live=x set=queryOffset~1m")
	g.Limit, g.QueryOffset = 5, new(model.Duration(time.Minute))
	g.Settings = g.Without(slices.Collect(maps.Keys(t.ruler.Capabilities().DroppedSettings))...)
	t.write(home, g)
	t.has(groups{home: g})
}

func groupCopiesAreSeparate(t tenant) {
	labelled := func() rules.Group {
		g := group(home, "1")
		g.Rules[0].Labels = map[string]string{"team": "shop"}
		return g
	}
	written := labelled()
	t.write(home, written)
	all, err := t.ruler.List(t.Context())
	must(t.T, err)
	for _, g := range []rules.Group{written, t.read(home), all.Documents[home]} {
		g.Rules[0].Expr, g.Rules[0].Labels["team"] = "2", "other"
	}
	t.has(groups{home: labelled()})
}

func rulerWithEndedContext(t tenant) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := t.ruler.Read(ctx, home)
	failsAs(t.T, err, problem.ErrUnavailable)
	_, err = t.ruler.List(ctx)
	failsAs(t.T, err, problem.ErrUnavailable)
	failsAs(t.T, t.ruler.Write(ctx, home, group(home, "1")), problem.ErrUnavailable)
	t.has(nil)
}

func (s Ruler) loadedRules(t tenant) {
	a := rules.Address{Namespace: "shop/eu 1", Group: "checkout"}
	g := group(a, "vector(1)\n# a comment")
	g.Rules[0].Labels = map[string]string{rules.SLOLabel: "checkout"}
	t.write(a, g)
	check := func() error {
		all, err := t.ruler.Loaded(t.Context())
		if got := all[a]; err == nil && (len(all) != 1 || len(got) != 1 ||
			got[0].Name != "r0" || got[0].Labels.SLO != "checkout" || !rules.SameExpr(got[0].Query, "vector(1)")) {
			err = fmt.Errorf("the ruler has loaded %+v", all)
		}
		return err
	}
	if s.Await != nil {
		s.Await(t.T, check)
	}
	must(t.T, check())
}

func (t tenant) refuses(a rules.Address, g rules.Group, want backend.LimitError) {
	t.Helper()
	err := t.ruler.Write(t.Context(), a, g)
	failsAs(t.T, err, problem.ErrRejected)
	if got, ok := errors.AsType[*backend.LimitError](err); !ok || got.Groups != want.Groups || got.Limit != want.Limit {
		t.Fatalf("got %#v, want %#v", err, want)
	}
}

func (s Ruler) fullGroup(t tenant) {
	full := group(home, slices.Repeat([]string{"1"}, s.RuleLimit)...)
	t.write(home, full)
	t.refuses(home, group(home, slices.Repeat([]string{"1"}, s.RuleLimit+1)...), backend.LimitError{Limit: s.RuleLimit})
	t.has(groups{home: full})
}

func (s Ruler) fullTenant(t tenant) {
	at := func(i int) rules.Address { return rules.Address{Namespace: "shop", Group: fmt.Sprint("g", i)} }
	for i := range s.GroupLimit {
		t.write(at(i), group(at(i), "1"))
	}
	full := backend.LimitError{Groups: true, Limit: s.GroupLimit}
	t.refuses(home, group(home, "1"), full)
	// It refuses an update too, until a group is deleted.
	t.refuses(at(0), group(at(0), "2"), full)
	t.write(at(1), rules.Group{})
	t.write(at(0), group(at(0), "2"))
}
