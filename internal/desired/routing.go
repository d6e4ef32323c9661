package desired

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Backend works out which of its config's routing backends an object is for.
// One that has been written stays where it is when the config gains another.
func Backend(o v1alpha1.RoutingResource, cfg *v1alpha1.ProviderConfigSpec) (v1alpha1.Backend, error) {
	switch named := namedBackend(o); {
	case named != "":
		return named, nil
	case cfg.Grafana != nil && cfg.Alertmanager != nil:
		return "", problem.Invalid(ForProvider+".backend",
			"is required, since the provider config has both grafana and alertmanager; create the object again with Grafana or Alertmanager")
	case cfg.Grafana != nil:
		return v1alpha1.BackendGrafana, nil
	case cfg.Alertmanager != nil:
		return v1alpha1.BackendAlertmanager, nil
	}
	return "", problem.Missing("spec.providerConfigRef", "names a config with neither grafana nor alertmanager; add one to it")
}

// RoutingKey gives the key of an object's share.
func RoutingKey(o v1alpha1.RoutingResource, cfg *v1alpha1.ProviderConfigSpec) ownership.Key {
	key := ownership.Key{Kind: o.KindName(), Name: ExternalName(o)}
	switch key.Kind {
	case v1alpha1.NotificationPolicyKind:
		return routing.RootKey
	case v1alpha1.NotificationRouteKind:
		key.Name = o.GetNamespace() + "/" + key.Name
		// Such a route is another in each cluster, so each keeps its own.
		if strings.Contains(cfg.RouteMatcher, "${cluster}") {
			key.Cluster = cfg.Cluster.Name
		}
	}
	return key
}

// Leaving gives an object's claim with nothing wanted.
func Leaving(o v1alpha1.RoutingResource, cluster string) routing.Claim {
	var c routing.Claim
	c.Holder = Holder(o, cluster)
	if p := o.Observed().Placement; p != nil && p.Key != "" {
		c.Past = map[string]string{p.Key: p.Digest}
	}
	return c
}

// A Setting is what a routing object's claim depends on, besides the object.
type Setting struct {
	Config  *v1alpha1.ProviderConfigSpec
	Backend v1alpha1.Backend
	Links   Links
	// Secrets is nil to check an object without reading its Secrets. The claim
	// then has placeholders, and must not be written.
	Secrets SecretReader
}

// Claim gives what an object wants in its routing backend, checked. Its Local
// is left for the caller. Bad input gives a problem.InvalidError, and a missing
// Secret a MissingError.
func Claim(ctx context.Context, o v1alpha1.RoutingResource, s Setting) (routing.Claim, error) {
	c := Leaving(o, s.Config.Cluster.Name)
	key := RoutingKey(o, s.Config)
	if err := routing.ValidateName(externalNameField, ExternalName(o)); err != nil {
		return c, err
	}
	tree := treeReader{Setting: s, through: map[string]ownership.Holder{}}

	var want routing.Want
	var err error
	switch o := o.(type) {
	case *v1alpha1.NotificationPolicy:
		var root routing.Route
		root, err = tree.root(o.ForProvider.Route)
		want = routing.WantRoot(root)
	case *v1alpha1.NotificationRoute:
		var branch routing.Route
		confinement, configErr := routeMatchers(s, o.Namespace)
		if configErr != nil {
			return c, configErr
		}
		branch, err = tree.branch(o.ForProvider.Route)
		branch.Matchers = append(branch.Matchers, confinement...)
		want = routing.WantBranch(key.Name, key.Cluster, branch, *cmp.Or(o.ForProvider.Priority, new(int32(routing.DefaultPriority))))
	case *v1alpha1.ContactPoint:
		var r routing.Receiver
		r, c.SecretsVersion, err = receiver(ctx, o, s)
		want = routing.WantReceiver(r)
	case *v1alpha1.MuteTiming:
		t := timing(o)
		want, err = routing.WantTiming(t), t.Validate()
	}
	if err != nil {
		return c, problem.Within(ForProvider, err)
	}
	want.Adopt = o.Options().Adopt
	c.Wants, c.Through = []routing.Want{want}, tree.through
	return c, nil
}

func timing(o *v1alpha1.MuteTiming) routing.Timing {
	t := routing.Timing{Name: ExternalName(o)}
	for _, in := range o.ForProvider.Intervals {
		out := routing.Interval{Weekdays: in.Weekdays, DaysOfMonth: in.DaysOfMonth, Months: in.Months, Years: in.Years, Location: in.Location}
		for _, r := range in.Times {
			out.Times = append(out.Times, routing.TimeRange{Start: r.StartTime, End: r.EndTime})
		}
		t.Intervals = append(t.Intervals, out)
	}
	return t
}

func indexed(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }
