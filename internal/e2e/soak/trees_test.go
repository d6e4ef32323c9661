package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// A treeStore is a Grafana organisation or an Alertmanager tenant: one document.
type treeStore struct{ backend.Router }

const (
	tree   = "tree"
	theirs = "theirs"
)

var (
	// A version is written as a year, which a mute timing can carry too.
	versionText = regexp.MustCompile(`"(?:v|http://127.0.0.1:9/)?(\d{4})"`)
	ourName     = regexp.MustCompile(`^(cp|mt)\d`)
)

const versionBase = 1000

func text[T any](v T) string {
	out, _ := json.Marshal(v) //nolint:errchkjson // It was read from JSON or YAML.
	return string(out)
}

// meaning gives a route without how it is stored.
func meaning(r routing.Route) routing.Route {
	r.Stored, r.Routes = "", slices.Clone(r.Routes)
	for i, child := range r.Routes {
		r.Routes[i] = meaning(child)
	}
	return r
}

func (s treeStore) read(ctx context.Context) (State, error) {
	cfg, err := s.Read(ctx, routing.Address{})
	if err != nil {
		return State{}, err
	}
	state, doc, root := State{Shares: map[Spot]Share{}}, routing.Read(cfg), *cfg.Root
	for _, share := range doc.Shares() {
		body := share.Content.Body
		if body.Route != nil {
			body.Route = new(meaning(*body.Route))
		}
		out := Share{Live: share.Mark.Live, Entries: entries(share.Mark), Content: text(body)}
		if out.Live == routing.Reserved {
			out.Live = ""
		}
		if m := versionText.FindStringSubmatch(out.Content); m != nil {
			out.Version, _ = strconv.Atoi(m[1])
			out.Version -= versionBase
		}
		if body.Route == nil && cfg.Dialect == routing.Grafana {
			// It is written apart from its mark, so it is only judged at rest.
			out.Content = ""
		}
		state.Shares[Spot{tree, share.Key.String()}] = out
		// The hand-made root is either live, or waits in the mark.
		if share.Earlier != nil {
			root = *share.Earlier.Body.Route
		}
	}

	root.Routes = slices.DeleteFunc(slices.Clone(cfg.Root.Routes), func(r routing.Route) bool {
		return r.IsMarker() || slices.ContainsFunc(r.Routes, routing.Route.IsMarker)
	})
	state.Foreign = text(meaning(root))
	file := func(kind, name, content string) {
		key := ownership.Key{Kind: kind, Name: name}
		if _, marked := doc.Share(key); !ourName.MatchString(name) {
			state.Foreign += content
		} else if !marked {
			state.Strays = append(state.Strays, key.String())
		}
	}
	for _, r := range cfg.Receivers {
		file(routing.ReceiverKind, r.Name, text(r))
	}
	for _, t := range cfg.Timings {
		file(routing.TimingKind, t.Name, text(t))
	}
	return state, nil
}

func (s treeStore) wipe(ctx context.Context) error {
	base, err := s.Read(ctx, routing.Address{})
	if err != nil {
		return err
	}
	change := routing.Change{
		Base: base,
		PutReceivers: []routing.Receiver{{Name: theirs, Integrations: []routing.Integration{
			{Type: "webhook", Settings: routing.Settings{"url": "http://127.0.0.1:9/theirs"}},
		}}},
		PutTimings: []routing.Timing{{Name: theirs, Intervals: []routing.Interval{{Weekdays: []string{"sunday"}}}}},
		Root: &routing.Route{Receiver: theirs, GroupBy: []string{theirs}, Routes: []routing.Route{
			{Matchers: []routing.Matcher{{Name: "team", Op: "=", Value: theirs}}, MuteTimings: []string{theirs}},
		}},
	}
	for _, r := range base.Receivers {
		if ourName.MatchString(r.Name) {
			change.DeleteReceivers = append(change.DeleteReceivers, r.Name)
		}
	}
	for _, t := range base.Timings {
		if ourName.MatchString(t.Name) {
			change.DeleteTimings = append(change.DeleteTimings, t.Name)
		}
	}
	return s.Write(ctx, routing.Address{}, change)
}

func (s treeStore) release(ctx context.Context, _ string, h Holder) error {
	var leave routing.Claim
	leave.Holder = ownership.Holder{Cluster: h.Cluster, UID: h.UID}
	for {
		cfg, err := s.Read(ctx, routing.Address{})
		if err != nil {
			return err
		}
		doc := routing.Read(cfg)
		changes := doc.Sweep()
		if plan := doc.Apply(leave); plan.Changed {
			changes = []routing.Change{plan.Document.Change()}
		}
		if len(changes) == 0 {
			return nil
		}
		if err := s.Write(ctx, routing.Address{}, changes[0]); err != nil {
			return err
		}
	}
}

// treeSlots gives objects of all four kinds. Two policies compete for the root,
// and the others move by a change of their external name.
func treeSlots(world string) []slot {
	var slots []slot
	for i := range 2 {
		slots = append(slots, slot{
			kind: v1alpha1.NotificationPolicyKind, name: fmt.Sprint("policy", i), places: 1,
			spec: func(version, _ int) string {
				return fmt.Sprintf("adopt: true, route: {receiver: theirs, groupBy: [v%d]}", versionBase+version)
			},
			spots: func(string, int) []Spot { return []Spot{{tree, routing.RootKey.String()}} },
		})
	}
	add := func(kind, name, keyPrefix, spec string) {
		external := func(place int) string { return fmt.Sprint(name, "-", place) }
		slots = append(slots, slot{
			kind: kind, name: name, places: 2, external: external,
			spec: func(version, _ int) string { return fmt.Sprintf(spec, versionBase+version) },
			spots: func(_ string, place int) []Spot {
				return []Spot{{tree, ownership.Key{Kind: kind, Name: keyPrefix + external(place)}.String()}}
			},
		})
	}
	for _, name := range []string{"route0", "route1", "route2"} {
		add(v1alpha1.NotificationRouteKind, name, world+"/", `route: {matchers: ['team="`+name+`"'], groupBy: [v%d]}`)
	}
	// Without adopt, a stray of its own would keep such an object waiting.
	for _, name := range []string{"cp0", "cp1"} {
		add(v1alpha1.ContactPointKind, name, "", `adopt: true, integrations: [{type: webhook, settings: {url: "http://127.0.0.1:9/%d"}}]`)
	}
	add(v1alpha1.MuteTimingKind, "mt0", "", `adopt: true, intervals: [{years: ["%d"]}]`)
	return slots
}

func (r *run) treePlans() []plan {
	onGrafana := func(name string, mode standin.Mode, lock *v1alpha1.LockConfig) plan {
		server := httptest.NewServer(standin.New(standin.Options{Mode: mode, Anonymous: true}))
		r.t.Cleanup(server.Close)
		client, err := grafana.RouterDriver.Open(backend.Server{Identity: backend.Identity{URL: server.URL}})
		r.must(err)
		return plan{
			name: name, guarded: true, url: server.URL, store: treeStore{client}, slots: treeSlots(name),
			configure: func(spec *v1alpha1.ProviderConfigSpec, url string) {
				spec.Grafana, spec.Lock = &v1alpha1.GrafanaConfig{URL: url}, lock
			},
		}
	}
	const tenant = "tree-alertmanager"
	client, err := alertmanager.Driver.Open(backend.Server{Identity: backend.Identity{URL: r.stack.RulerURL, Tenant: tenant}})
	r.must(err)
	return []plan{
		onGrafana("tree-grafana", standin.Current, nil), onGrafana("tree-old-grafana", standin.Old, r.leaseLock),
		{
			name: tenant, guarded: true, url: r.stack.RulerURL, store: treeStore{client}, slots: treeSlots(tenant),
			configure: func(spec *v1alpha1.ProviderConfigSpec, url string) {
				spec.Alertmanager, spec.Lock = &v1alpha1.AlertmanagerConfig{URL: url, Tenant: tenant}, r.etcdLock
			},
		},
	}
}
