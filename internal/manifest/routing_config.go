package manifest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A routed is a routing object with its config.
type routed struct {
	Item
	object v1alpha1.RoutingResource
	config *v1alpha1.ProviderConfigSpec
	// backend is empty if the files do not say.
	backend v1alpha1.Backend
}

// Routing gives the configuration that the routing objects would give an empty backend, without
// marks, and with a placeholder for each value from a Secret. It is Grafana's only if objects are
// known to be for Grafana, and none for an Alertmanager. It has no root if there is no such object.
func (b *Set) Routing(ctx context.Context, cluster string) (routing.Config, input.Problems) {
	objects, backend := b.routedObjects(cluster)
	problems := b.routing(ctx, cluster)
	if len(objects) == 0 || problems.Failed() {
		return routing.Config{Dialect: routing.Dialect(backend)}, problems
	}

	catalog := NewCatalog(Objects[desired.Object](b))
	var wants []routing.Want
	var first *routed
	for _, o := range objects {
		if cmp.Or(o.backend, backend) != backend {
			problems = append(problems, o.Doc.Problem(input.Warning, "", "is for %s, and is left out", o.backend))
			continue
		}
		if tenant := o.tenant(backend); first == nil && tenant != (tenantOf{}) {
			first = &o
		} else if tenant != (tenantOf{}) && tenant != first.tenant(backend) {
			problems = append(problems, o.Doc.Problem(input.Error, "spec.providerConfigRef",
				"leads to another tenant than that of %s; give the files of one tenant", Name(first.Object)))
		}
		// With an error in a reference, which has been reported, there is still a want.
		w, err := checkRouting(ctx, catalog, o.object, desired.Input{Config: o.config, Backend: backend})
		if wants = append(wants, w.Claim.Wants...); len(w.Claim.Wants) == 0 {
			problems = append(problems, o.Problem(input.Error, err))
		}
	}
	config, lacking := routing.Assemble(routing.Dialect(backend), wants)
	if len(lacking) > 0 {
		problems = append(problems, input.Problem{Severity: input.Warning, Message: "the files have no " +
			strings.Join(lacking, " and no ") + ", so each is left empty; add the objects that the backend has"})
	}
	return config, problems
}

// routedObjects lists the objects that have content, and picks the backend.
func (b *Set) routedObjects(cluster string) (objects []routed, _ v1alpha1.Backend) {
	for _, it := range b.Items {
		if o, ok := it.Object.(v1alpha1.RoutingResource); ok && !desired.OnlyObserves(o) {
			// Set.routing reports both errors.
			_, cfg, _ := b.config(o, cluster)
			backend, _ := desired.Backend(o, cfg)
			objects = append(objects, routed{Item: it, object: o, config: cfg, backend: backend})
		}
	}
	anyFor := func(backend v1alpha1.Backend) bool {
		return slices.ContainsFunc(objects, func(o routed) bool { return o.backend == backend })
	}
	if anyFor(v1alpha1.BackendGrafana) && !anyFor(v1alpha1.BackendAlertmanager) {
		return objects, v1alpha1.BackendGrafana
	}
	return objects, v1alpha1.BackendAlertmanager
}

// A tenantOf tells backends apart. It is zero if the files lack the config.
type tenantOf struct {
	url, tenant string
	org         int64
}

func (o routed) tenant(backend v1alpha1.Backend) tenantOf {
	switch am, grafana := o.config.Alertmanager, o.config.Grafana; {
	case backend == v1alpha1.BackendAlertmanager && am != nil:
		return tenantOf{url: strings.TrimRight(am.URL, "/"), tenant: am.Tenant}
	case backend == v1alpha1.BackendGrafana && grafana != nil:
		return tenantOf{url: strings.TrimRight(grafana.URL, "/"), org: grafana.OrgID}
	}
	return tenantOf{}
}
