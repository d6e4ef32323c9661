// Package manifest is a set of the provider's objects read from files. It admits
// them as the API server would, and works out what they want as the
// controllers would.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// An Item is an object, and the document that it came from.
type Item struct {
	Doc    input.Doc
	Object client.Object
}

// Name names an object for people, as Kind namespace/name.
func Name(o client.Object) string {
	return o.GetObjectKind().GroupVersionKind().Kind + " " + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
}

// Problem places an error of the controllers' code at the field that it names.
func (it Item) Problem(s input.Severity, err error) input.Problem {
	if e, ok := errors.AsType[*problem.InvalidError](err); ok {
		return it.Doc.Problem(s, e.Field, "%s", e.Problem)
	}
	if e, ok := errors.AsType[*problem.MissingError](err); ok {
		return it.Doc.Problem(s, e.Field, "%s", e.Problem)
	}
	return it.Doc.Problem(s, "", "%v", err)
}

// A Set is the objects that passed admission, in the order of their files.
type Set struct {
	Items []Item
	// Skipped counts the documents of other kinds.
	Skipped int

	byName  map[string]Item
	levels  []serviceLevel
	secrets map[types.NamespacedName]map[string][]byte
}

// Load admits the documents that are meant for the provider. A ServiceLevel or a claim
// gives the objects that Crossplane would compose for it.
func Load(ctx context.Context, docs []input.Doc, o admission.Options) (*Set, input.Problems, error) {
	b := &Set{byName: map[string]Item{}, secrets: map[types.NamespacedName]map[string][]byte{}}
	problems, err := b.Add(ctx, docs, o)
	return b, problems, err
}

// Add admits further documents to a Set that Load gave.
func (b *Set) Add(ctx context.Context, docs []input.Doc, o admission.Options) (input.Problems, error) {
	server, err := admission.New()
	if err != nil {
		return nil, err
	}
	docs, problems, err := b.expand(ctx, docs, o)
	if err != nil {
		return nil, err
	}
	type admitted struct {
		object   client.Object
		problems input.Problems
	}
	results := InParallel(docs, func(d input.Doc) (a admitted) {
		if server.Serves(d) && ctx.Err() == nil {
			a.object, a.problems = server.Admit(ctx, d, o)
		}
		return a
	})
	// After a signal, some documents have not been checked.
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	for i, d := range docs {
		if !server.Serves(d) {
			b.Skipped++
			if problems = append(problems, foreign(d)...); d.Text("kind") == "Secret" {
				problems = append(problems, b.addSecret(d, o.Namespace)...)
			}
			continue
		}
		object, found := results[i].object, results[i].problems
		if problems = append(problems, found...); object == nil {
			continue
		}
		name := Name(object)
		if first, twice := b.byName[name]; twice {
			where := "by earlier input"
			if line := first.Doc.Node.Line; line > 0 {
				where = fmt.Sprintf("at %s:%d", first.Doc.File, line)
			}
			problems = append(problems, d.Problem(input.Error, "metadata.name",
				"repeats %s, which is defined %s; rename one", name, where))
			continue
		}
		// Ownership tells objects apart by UID.
		object.SetUID(types.UID(name))
		b.byName[name] = Item{Doc: d, Object: object}
		b.Items = append(b.Items, b.byName[name])
	}
	return problems, nil
}

func foreign(d input.Doc) input.Problems {
	version := d.Text("apiVersion")
	switch {
	case IsTestFile(d):
		return nil
	case d.Text("kind") == "":
		return input.Problems{d.Problem(input.Error, "kind",
			"is missing; add apiVersion and kind, or use kubectl slo convert if this is another tool's file")}
	case strings.HasPrefix(version, "pyrra.") || strings.HasPrefix(version, "sloth.") ||
		strings.HasPrefix(version, "openslo"):
		return input.Problems{d.Problem(input.Warning, "apiVersion",
			"is another tool's, so the document is skipped; use kubectl slo convert")}
	default:
		return nil
	}
}

// ConfigName gives the Name of the config that a managed resource uses.
func ConfigName(o resource.ModernManaged) (string, error) {
	switch ref := o.GetProviderConfigReference(); ref.Kind {
	case v1alpha1.ClusterProviderConfigKind:
		return ref.Kind + " " + ref.Name, nil
	case v1alpha1.ProviderConfigKind:
		return fmt.Sprintf("%s %s/%s", ref.Kind, o.GetNamespace(), ref.Name), nil
	default:
		return "", problem.Invalid("spec.providerConfigRef.kind",
			"is %q; use ProviderConfig or ClusterProviderConfig", ref.Kind)
	}
}

// Config gives the config of that Name, if the files have it.
func (b *Set) Config(name string) (v1alpha1.Config, bool) {
	cfg, ok := b.byName[name].Object.(v1alpha1.Config)
	return cfg, ok
}

// Check applies the controllers' checks, for the named cluster if there is one.
func (b *Set) Check(ctx context.Context, cluster string) input.Problems {
	_, problems := b.Rules(ctx, Assumptions{Cluster: cluster, Partial: true, problemsOnly: true})
	return append(problems, b.routing(ctx, cluster)...)
}

// config gives a copy of an object's config, or an empty one if the files lack
// it, under the cluster's name if one is given.
func (b *Set) config(o desired.Object, cluster string) (string, *v1alpha1.ProviderConfigSpec, error) {
	name, err := ConfigName(o)
	var cfg v1alpha1.ProviderConfigSpec
	if found, ok := b.Config(name); ok {
		cfg = *found.Settings()
	}
	cfg.Cluster.Name = cmp.Or(cluster, cfg.Cluster.Name)
	return name, &cfg, err
}

func (it Item) unresolved(missing *problem.MissingError) input.Problem {
	return it.Doc.Problem(input.Warning, missing.Field,
		"leads to nothing in these files; the object waits unless the cluster has it")
}
