package manifest

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// routing applies the controllers' checks to the routing objects.
func (b *Set) routing(ctx context.Context, cluster string) input.Problems {
	type share struct {
		config  string
		backend v1alpha1.Backend
		key     ownership.Key
	}
	var problems input.Problems
	// defined has the first file to define each template.
	defined := map[share]definition{}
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
		var w desired.Wanted
		if err == nil {
			w, err = checkRouting(ctx, catalog, o, desired.Input{Config: cfg, Backend: backend})
		}
		for _, want := range w.Claim.Wants {
			problems = append(problems, it.advice(kinds.Of(o).Routing, want.Content.Body, cfg)...)
			if t := want.Content.Body.Template; t != nil {
				for defines, body := range t.Definitions() {
					at := share{name, backend, ownership.Key{Name: defines}}
					own := definition{t.Name, o.GetNamespace(), body}
					defined[at] = cmp.Or(defined[at], own)
					problems = append(problems, it.redefines(defines, own, defined[at])...)
				}
			}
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

func (it Item) advice(kind *kinds.Routing, wanted routing.Body, cfg *v1alpha1.ProviderConfigSpec) input.Problems {
	if kind.Advice != nil {
		if a := kind.Advice(wanted, cfg); a.Status == corev1.ConditionFalse {
			return input.Problems{it.Doc.Problem(input.Warning, a.Field, "%s", a.Message)}
		}
	}
	return nil
}

// A definition is one template of a file.
type definition struct{ file, namespace, body string }

// redefines refuses a second definition of a name. As in the backend, a namespace may repeat its own.
func (it Item) redefines(name string, own, first definition) input.Problems {
	if own.file == first.file || own.namespace == first.namespace && own.body == first.body {
		return nil
	}
	return input.Problems{it.Doc.Problem(input.Error, desired.ForProvider+".template", "%s",
		routing.Redefinition{Name: name, File: first.file})}
}

// checkRouting gives an error in the object itself before one in its references.
// Where the backend is not known, the object must suit one of the two.
func checkRouting(
	ctx context.Context, c Catalog, o v1alpha1.RoutingResource, s desired.Input,
) (w desired.Wanted, err error) {
	var linkErr error
	if s.Links, linkErr = desired.Resolve(ctx, c, o); linkErr != nil {
		// Stand-ins for what is missing let the rest be checked.
		if s.Links, err = desired.Resolve(ctx, standIns{c, o}, o); err != nil {
			return w, err
		}
	}
	backends := []v1alpha1.Backend{s.Backend}
	if s.Backend == "" {
		backends = []v1alpha1.Backend{v1alpha1.BackendGrafana, v1alpha1.BackendAlertmanager}
	}
	for _, s.Backend = range backends {
		if w, err = kinds.Of(o).Want(ctx, o, s); err == nil {
			return w, linkErr
		}
	}
	return w, err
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
