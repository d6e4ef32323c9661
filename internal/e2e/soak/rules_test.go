package soak

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A ruleStore is a ruler's tenant. Its documents are named namespace/group.
type ruleStore struct {
	client *testbed.Tenant
	// foreign are the groups that have foreign rules.
	foreign []string
}

func address(document string) rules.Address {
	namespace, group, _ := strings.Cut(document, "/")
	return rules.Address{Namespace: namespace, Group: group}
}

func (s ruleStore) read(ctx context.Context) (State, error) {
	groups, err := s.client.List(ctx)
	state := State{Shares: map[Spot]Share{}}
	var foreign []string
	for a, g := range groups {
		document, doc := a.Namespace+"/"+a.Group, rules.Read(g)
		if list := doc.Foreign(); len(list) > 0 {
			text, _ := yaml.Marshal(list)
			foreign = append(foreign, fmt.Sprintf("%s %v\n%s", document, g.Interval, text))
		}
		for _, share := range doc.Shares() {
			state.Shares[Spot{document, share.Key.String()}] = ruleShare(share)
		}
	}
	slices.Sort(foreign)
	state.Foreign = strings.Join(foreign, "")
	return state, err
}

func ruleShare(share rules.Share) Share {
	block := share.Content.Body
	out := Share{Live: share.Mark.Live, Entries: entries(share.Mark)}
	for _, r := range block.Rules {
		version, _ := strconv.Atoi(r.Labels["version"])
		out.Version = max(out.Version, version)
	}
	// A folded block is only a cluster's own if its query selects that cluster.
	if c := share.Key.Cluster; c != "" && !regexp.MustCompile(`["|]`+c+`["|]`).MatchString(block.Rules[0].Expr) {
		out.Version = -1
	}
	out.Content = ownership.Hash(fmt.Sprint(out.Version, block.For([]string{share.Key.Cluster}).Rules))
	return out
}

func entries(m ownership.Mark) map[Holder]string {
	out := map[Holder]string{}
	for _, e := range m.Holders {
		out[Holder{e.Cluster, e.UID}] = e.Digest
	}
	for _, w := range m.Waiters {
		out[Holder{w.Cluster, w.UID}] = ""
	}
	return out
}

func (s ruleStore) wipe(ctx context.Context) error {
	groups, err := s.client.List(ctx)
	for a := range groups {
		err = errors.Join(err, s.client.Delete(ctx, a))
	}
	for _, document := range s.foreign {
		a := address(document)
		err = errors.Join(err, s.client.Set(ctx, a.Namespace, rules.Group{Name: a.Group, Rules: []rules.Rule{
			{Record: "theirs", Expr: "vector(1) # by hand", Labels: map[string]string{"team": "other"}},
			{Alert: "Theirs", Expr: "vector(0) > 1"},
		}}))
	}
	return err
}

func (s ruleStore) release(ctx context.Context, document string, h Holder) error {
	a := address(document)
	g, err := s.client.Get(ctx, a)
	if err != nil {
		return err
	}
	plan, err := rules.Read(g).Apply(rules.Claim{Holder: ownership.Holder{Cluster: h.Cluster, UID: h.UID}}, rules.Limits{})
	if err != nil {
		return err
	}
	if g = plan.Document.Group(); !g.Exists() {
		return s.client.Delete(ctx, a)
	}
	return s.client.Set(ctx, a.Namespace, g)
}

// remembers reports whether the object's status has the spot's group.
func (o *object) remembers(spot Spot) bool {
	r, ok := o.get().(v1alpha1.RuleResource)
	return !ok || slices.ContainsFunc(r.Observed().Placements, func(p v1alpha1.Placement) bool { return p.Namespace+"/"+p.Group == spot.Document })
}

// ruleSlots gives objects of all three kinds. With crowded set, they meet in a
// few groups of the default namespace, "shared". Without it, each has groups of
// its own, as Grafana needs.
func ruleSlots(world string, crowded bool) []slot {
	key := func(kind, name, scope, cluster string) string {
		k := ownership.Key{Kind: kind, Name: world + "/" + name}
		if scope == "Cluster" {
			k.Cluster = cluster
		}
		return k.String()
	}
	namespace := func(scope, cluster string) string {
		switch {
		case crowded:
			return "shared"
		case scope == "Fleet":
			return "fleet"
		}
		return cluster
	}
	rule := func(name string, version int) string {
		return fmt.Sprintf(`{alert: %s, expr: "up == %d", labels: {version: "%[2]d"}}`, name, version)
	}

	var slots []slot
	for i, scope := range []string{"Cluster", "Cluster", "Cluster", "Fleet"} {
		name := fmt.Sprint("slo", i)
		group := func(place int) string {
			if crowded {
				return fmt.Sprint("g", place)
			}
			return fmt.Sprint(name, "-", place)
		}
		slots = append(slots, slot{
			kind: v1alpha1.ServiceLevelObjectiveKind, name: name, places: 3,
			spec: func(version, place int) string {
				return fmt.Sprintf(`scope: %s, group: %s, target: 99.9, labels: {version: "%d"}, indicator: {probe: {success: up}}`, scope, group(place), version)
			},
			spots: func(cluster string, place int) []Spot {
				return []Spot{{namespace(scope, cluster) + "/" + group(place), key("SLO", name, scope, cluster)}}
			},
		})
	}
	for i, scope := range []string{"Fleet", "Fleet", "Cluster"} {
		name := fmt.Sprint("r", i)
		if !crowded {
			scope = "Fleet"
		}
		slots = append(slots, slot{
			kind: v1alpha1.RuleGroupKind, name: name, places: 2,
			spec: func(version, place int) string {
				return fmt.Sprintf("scope: %s, %s rules: [%s]", scope, []string{"", "namespace: other,"}[place], rule("Group", version))
			},
			spots: func(cluster string, place int) []Spot {
				return []Spot{{[]string{namespace(scope, cluster), "other"}[place] + "/" + name, key("RuleGroup", name, scope, cluster)}}
			},
		})
	}
	groups := [][]string{{"g0", "r0"}, {"g1", "r0"}, {"g2"}}
	return append(slots, slot{
		kind: v1alpha1.RuleNamespaceKind, name: "shared", places: len(groups),
		spec: func(version, place int) string {
			var list []string
			for _, g := range groups[place] {
				list = append(list, fmt.Sprintf("{name: %s, rules: [%s]}", g, rule("Namespace", version)))
			}
			return "groups: [" + strings.Join(list, ", ") + "]"
		},
		spots: func(_ string, place int) (spots []Spot) {
			for _, g := range groups[place] {
				spots = append(spots, Spot{"shared/" + g, key("RuleNamespace", "shared", "Fleet", "")})
			}
			return spots
		},
	})
}

func (r *run) rulePlans() []plan {
	cortex := func(name string, lock *v1alpha1.LockConfig) plan {
		tenant, err := r.stack.Tenant(name)
		r.must(err)
		return plan{
			name: name, guarded: lock != nil, url: r.stack.RulerURL, slots: ruleSlots(name, true),
			store: ruleStore{client: tenant, foreign: []string{"shared/g0", "shared/r1", "shared/theirs"}},
			configure: func(spec *v1alpha1.ProviderConfigSpec, url string) {
				spec.Ruler = v1alpha1.RulerConfig{URL: url, Flavor: v1alpha1.FlavorCortex, Tenant: name, DefaultNamespace: "shared"}
				spec.Lock = lock
			},
		}
	}
	org := r.stack.Grafana.NewOrg()
	id := backend.Identity{URL: r.stack.GrafanaURL, OrgID: org.ID}
	grafana, err := drivers.Ruler("Grafana").Open(backend.Server{Identity: id})
	r.must(err)
	return []plan{
		cortex("rules-etcd", r.etcdLock), cortex("rules-lease", r.leaseLock), cortex(unlocked, nil),
		{
			name: "rules-grafana", guarded: true, url: r.stack.GrafanaURL, slots: ruleSlots("rules-grafana", false),
			store: ruleStore{client: &testbed.Tenant{Ruler: grafana}, foreign: []string{"eu/theirs"}},
			configure: func(spec *v1alpha1.ProviderConfigSpec, url string) {
				spec.Ruler = v1alpha1.RulerConfig{URL: url, Flavor: v1alpha1.FlavorGrafana}
				spec.Grafana, spec.Lock = &v1alpha1.GrafanaConfig{URL: url, OrgID: org.ID}, r.etcdLock
			},
		},
	}
}
