package manifest

import (
	"context"
	"errors"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// routing applies the controllers' checks to policies, routes, contact points
// and mute timings.
func (b *Set) routing(ctx context.Context, cluster string) input.Problems {
	type share struct {
		config  string
		backend v1alpha1.Backend
		key     ownership.Key
	}
	var problems input.Problems
	catalog, first := NewCatalog(Objects[desired.Object](b)), map[share]string{}
	for _, it := range b.Items {
		o, ok := it.Object.(v1alpha1.RoutingResource)
		if !ok || desired.OnlyObserves(o) {
			continue
		}
		name, cfg, err := b.config(o, cluster)
		var backend v1alpha1.Backend
		if _, known := b.Config(name); err == nil && (known || o.Options().Backend != "") {
			backend, err = desired.Backend(o, cfg)
		}
		if err == nil {
			err = checkRouting(ctx, catalog, o, desired.Input{Config: cfg, Backend: backend})
		}
		s := share{name, backend, kinds.Of(o).Routing.Key(o, cfg)}
		if missing, ok := errors.AsType[*problem.MissingError](err); ok && missing.Field != "spec.providerConfigRef" {
			problems = append(problems, it.unresolved(missing))
		} else if err != nil {
			problems = append(problems, it.Problem(input.Error, err))
		} else if rival, taken := first[s]; taken {
			problems = append(problems, it.Doc.Problem(input.Warning, "metadata.name",
				"takes the same place in the backend as %s, so one of them waits", rival))
		}
		first[s] = Name(o)
	}
	return problems
}

// checkRouting gives an error in the object itself before one in its references.
// Where the backend is not known, the object must suit one of the two.
func checkRouting(ctx context.Context, c Catalog, o v1alpha1.RoutingResource, s desired.Input) error {
	var linkErr, err error
	if s.Links, linkErr = desired.Resolve(ctx, c, o); linkErr != nil {
		// Stand-ins for what is missing let the rest be checked.
		if s.Links, err = desired.Resolve(ctx, standIns{c, o}, o); err != nil {
			return err
		}
	}
	backends := []v1alpha1.Backend{s.Backend}
	if s.Backend == "" {
		backends = []v1alpha1.Backend{v1alpha1.BackendGrafana, v1alpha1.BackendAlertmanager}
	}
	for _, s.Backend = range backends {
		if _, err = kinds.Of(o).Want(ctx, o, s); err == nil {
			return linkErr
		}
	}
	return err
}

// standIns finds a ContactPoint for every reference of its user.
type standIns struct {
	Catalog
	user desired.Object
}

func (s standIns) Find(ctx context.Context, q desired.Query) ([]desired.Object, error) {
	found, err := s.Catalog.Find(ctx, q)
	if len(found) > 0 || q.Name == "" {
		return found, err
	}
	o := &v1alpha1.ContactPoint{}
	o.Name, o.ProviderConfigReference = q.Name, s.user.GetProviderConfigReference()
	return []desired.Object{o}, nil
}
