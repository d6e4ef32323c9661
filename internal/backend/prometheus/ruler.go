// Package prometheus is the ruler for Prometheus, Thanos and VictoriaMetrics. It stores
// each ruler namespace as one PrometheusRule object, which an operator hands to the
// server, and asks the server what it has loaded.
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

const noTenants = "is not a field of a PrometheusRule; remove it, or use a Mimir ruler"

// The three kinds of server.
var (
	Prometheus = flavor{
		name: "Prometheus", checkRule: checkPromQL, retention: prometheusRetention,
		can: backend.Capabilities{LocalSeries: true, DroppedSettings: map[string]string{"sourceTenants": noTenants}},
	}.driver()
	Thanos = flavor{
		name: "Thanos", checkRule: checkPromQL,
		can: backend.Capabilities{DroppedSettings: map[string]string{"sourceTenants": noTenants}},
	}.driver()
	VictoriaMetrics = flavor{
		name: "VictoriaMetrics", checkRule: checkMetricsQL, checkGroup: checkVMAlertGroup,
		retention: victoriaMetricsRetention, keepsEmptyObjects: true, packsGroups: true,
		can: backend.Capabilities{
			MetricsQL: true, GroupLabel: "alertgroup",
			DroppedSettings: map[string]string{
				"sourceTenants": noTenants,
				"queryOffset": "would become vmalert's eval_offset, which means something else; " +
					"remove it, and set vmalert's -rule.evalDelay",
			},
		},
	}.driver()
)

// A flavor is what sets one kind of server apart.
type flavor struct {
	name      string
	can       backend.Capabilities
	checkRule func(rules.Rule) error
	// checkGroup and retention are optional.
	checkGroup func(stored, next rules.Group) error
	retention  func(ctx context.Context, h *httpclient.Client, prefix string) (time.Duration, error)
	// keepsEmptyObjects is for VictoriaMetrics's operator, which by default goes on running
	// the last rules of a PrometheusRule that is deleted.
	keepsEmptyObjects bool
	// packsGroups is set if a loaded group may be in a packedFile.
	packsGroups bool
}

func (f flavor) driver() backend.Driver[backend.Ruler] {
	f.can.ConditionalWrite, f.can.NoGroupLimit = true, true
	return backend.Driver[backend.Ruler]{Name: f.name, Capabilities: f.can, Open: f.open, CheckRule: f.checkRule}
}

// A ruler is the PrometheusRules of one Kubernetes namespace, and the server that loads them. It
// implements backend.Ruler, backend.Watcher, backend.Labeller and backend.Inspector.
type ruler struct {
	backend.Querier
	flavor
	*cache
	labels map[string]string

	// server has the Prometheus API under prefix. health has the rules' health under healthPath.
	server             *httpclient.Client
	health             *mimir.Ruler
	prefix, healthPath string
	hasRulesURL        bool
	lastRetention      atomic.Int64

	// writing makes this process's writes to one object take turns, so that they do not conflict.
	writing keymutex.KeyMutex
	// labelled has the objects that have had all of the config's labels.
	labelled   map[types.UID]bool
	labelledMu sync.Mutex
}

func (f flavor) open(s backend.Server) (backend.Ruler, error) {
	server, serverErr := httpclient.New("ruler", s.URL, s.Tenant, s.Access)
	health, healthErr := httpclient.New("ruler", cmp.Or(s.RulesURL, s.URL), s.Tenant, s.Access)
	objects, objectsErr := newClient(s.Storage)
	if err := cmp.Or(serverErr, healthErr, objectsErr); err != nil {
		return nil, err
	}
	prefix := strings.TrimRight(s.PathPrefix, "/")
	r := &ruler{
		Querier: mimir.NewRuler(server, "", prefix), flavor: f, cache: newCache(objects), labels: s.Storage.Labels,
		server: server, health: mimir.NewRuler(health, "", ""), prefix: prefix, hasRulesURL: s.RulesURL != "",
		healthPath: "/api/v1/rules?exclude_alerts=true",
		writing:    keymutex.NewHashed(64), labelled: map[types.UID]bool{},
	}
	if !r.hasRulesURL {
		r.healthPath = prefix + r.healthPath
	}
	return r, nil
}

func (r *ruler) Capabilities() backend.Capabilities { return r.can }

func (r *ruler) Close() {
	r.server.Close()
	r.health.Close()
}

// List implements backend.Ruler.
func (r *ruler) List(ctx context.Context) (all backend.Listing[rules.Address, rules.Group], _ error) {
	objects, err := r.all(ctx)
	if err != nil {
		return all, err
	}
	all.Documents, all.Unreadable = map[rules.Address]rules.Group{}, map[rules.Address]error{}
	for _, o := range objects {
		marks, marksErr := o.marks()
		for a, stored := range o.addresses() {
			if g, err := stored.read(marks.Groups[a.Group]); cmp.Or(marksErr, err) != nil {
				all.Unreadable[a] = cmp.Or(marksErr, err)
			} else if g.Exists() {
				all.Documents[a] = g
			}
		}
	}
	return all, nil
}

// Read implements backend.Ruler. It always asks the API server.
func (r *ruler) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	o, err := r.fresh(ctx, ObjectName(a.Namespace))
	if err != nil {
		return rules.Group{}, err
	}
	return o.read(a.Group)
}

// mostAttempts bounds the writes for one group while others write to other groups of its object.
const mostAttempts = 8

// Write implements backend.Ruler. The object's resourceVersion guards each request, and the
// group's own version tells whether a conflict was about this group.
func (r *ruler) Write(ctx context.Context, a rules.Address, g rules.Group) error {
	g.Name = a.Group
	name := ObjectName(a.Namespace)
	r.writing.LockKey(name)
	defer r.writing.UnlockKey(name) //nolint:errcheck // It cannot fail.
	for attempt := 1; ; attempt++ {
		o, err := r.fresh(ctx, name)
		if err != nil {
			return err
		}
		stored, err := o.read(a.Group)
		switch {
		case err != nil:
			return err
		case stored.Version != g.Version:
			return problem.Errorf(problem.ErrConflict, "others keep changing it; this is retried")
		case !stored.Exists() && !g.Exists():
			return nil
		case r.checkGroup != nil:
			if err := r.checkGroup(stored, g); err != nil {
				return err
			}
		}
		if err = r.replace(ctx, o, a.Namespace, g); !errors.Is(err, problem.ErrConflict) || attempt == mostAttempts {
			return err
		}
		select {
		case <-ctx.Done(): // The next request reports it.
		case <-time.After(rand.N(5 * time.Millisecond << attempt)):
		}
	}
}

// replace makes the one request that gives an object the group.
func (r *ruler) replace(ctx context.Context, o *object, namespace string, g rules.Group) error {
	c, err := o.with(namespace, g)
	switch {
	case err != nil:
		return err
	case !o.exists():
		c.Metadata.Labels = createdLabels(r.labels)
		return r.changed(o, r.client.create(ctx, c))
	case len(c.Spec.Groups) == 0 && o.isOurs() && !r.keepsEmptyObjects:
		return r.changed(o, r.client.delete(ctx, o))
	}
	return r.changed(o, r.client.patch(ctx, c))
}
