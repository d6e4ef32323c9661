package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A state is a cluster's objects, configs and Secrets at one moment.
type state struct {
	objects []desired.Object
	catalog manifest.Catalog
	secrets desired.SecretReader
	// configs remembers what config has found, and starts with those of the files.
	configs map[string]live.Config
	cluster *live.Cluster
}

// A world is the cluster as it is, and with the files applied.
type world struct {
	before, after state
}

func (s state) config(ctx context.Context, o desired.Object) (live.Config, error) {
	name, err := manifest.ConfigName(o)
	cfg, known := s.configs[name]
	if err != nil || known {
		return cfg, err
	}
	if cfg, err = s.cluster.Config(ctx, o); err == nil {
		s.configs[name] = cfg
	}
	return cfg, err
}

// wish sums up all that an object wants, or why it cannot say.
func (s state) wish(ctx context.Context, o desired.Object) string {
	cfg, err := s.config(ctx, o)
	if err != nil {
		return err.Error()
	}
	if r, ok := o.(v1alpha1.RoutingResource); ok {
		backend, c, err := s.claim(ctx, r, cfg.Spec)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(backend, c.Wants[0].Key, c.Wants[0].Digest, c.SecretsVersion)
	}
	_, parts, err := manifest.Wants(ctx, s.catalog, o, cfg.Spec)
	text := fmt.Sprint(err, cfg.Spec.Ruler.URL)
	for _, p := range parts {
		text += fmt.Sprint(p.Address, p.Want.Key, p.Want.Digest)
	}
	return text
}

// namespaces lists those whose objects can refer to what is in the files; "" is all.
func namespaces(b *manifest.Set) []string {
	out := b.SecretNamespaces()
	for _, it := range b.Items {
		out = append(out, it.Object.GetNamespace())
	}
	if slices.Contains(out, "") {
		return []string{""}
	}
	return slices.Compact(slices.Sorted(slices.Values(out)))
}

// list reads the objects of all namespaces, since any can wait for a receiver or
// for room. A team that may not gets those of the files' namespaces.
func (p *planner) list(ctx context.Context, c *live.Cluster, near []string) (err error) {
	if p.before.objects, err = c.Objects(ctx, ""); !kerrors.IsForbidden(err) {
		return err
	}
	p.Notes = append(p.Notes, "You may not list other namespaces, so objects that wait there for this change are not planned.")
	for _, namespace := range near {
		objects, err := c.Objects(ctx, namespace)
		if err != nil {
			return err
		}
		p.before.objects = append(p.before.objects, objects...)
	}
	return nil
}

// load gives the files' objects, and the cluster's that depend on what they change.
func (p *planner) load(ctx context.Context, c *live.Cluster, b *manifest.Set, remove bool) ([]*subject, error) {
	p.before = state{cluster: c, secrets: c.Secret, configs: map[string]live.Config{}}
	p.after = state{cluster: c, secrets: c.Secret, configs: map[string]live.Config{}}
	if !remove {
		p.after.secrets = b.Secrets(c.Secret)
		for _, cfg := range manifest.Objects[v1alpha1.Config](b) {
			p.after.configs[manifest.Name(cfg)] = c.Use(cfg, p.after.secrets)
		}
	}
	near := namespaces(b)
	if err := p.list(ctx, c, near); err != nil {
		return nil, err
	}
	others := map[string]desired.Object{}
	for _, o := range p.before.objects {
		others[manifest.Name(o)] = o
	}

	var subjects []*subject
	for _, it := range b.Items {
		if o, ok := it.Object.(desired.Object); ok {
			subjects = append(subjects, p.fromFile(it, o, others[manifest.Name(o)], remove))
			delete(others, manifest.Name(o))
		}
	}
	rest := slices.DeleteFunc(slices.Clone(p.before.objects), func(o desired.Object) bool { return others[manifest.Name(o)] == nil })
	if p.after.objects = slices.Clone(rest); remove {
		p.after.objects = append(p.after.objects, p.inUse(ctx, subjects, rest)...)
	} else {
		p.after.objects = append(p.after.objects, manifest.Objects[desired.Object](b)...)
	}
	p.before.catalog, p.after.catalog = manifest.NewCatalog(p.before.objects), manifest.NewCatalog(p.after.objects)

	for _, o := range rest {
		reached := slices.Contains(near, "") || slices.Contains(near, o.GetNamespace())
		if reached && !meta.WasDeleted(o) && p.before.wish(ctx, o) != p.after.wish(ctx, o) {
			subjects = append(subjects, &subject{Object: o, outcome: Outcome{Object: manifest.Name(o)}})
		}
	}
	for _, s := range subjects {
		var err error
		if s.config, err = p.after.config(ctx, s.Object); err != nil && s.outcome.State == "" {
			return nil, fmt.Errorf("%s: %w", s.outcome.Object, err)
		}
	}
	return subjects, nil
}

// fromFile gives an object of the files the identity and memory of the one that
// it would replace.
func (p *planner) fromFile(it manifest.Item, o, old desired.Object, remove bool) *subject {
	s := &subject{Object: o, item: &it, leaving: remove, outcome: Outcome{Object: manifest.Name(o)}}
	switch {
	case old == nil && remove:
		s.is(Skipped, "it is not in the cluster")
		return s
	case old == nil:
		o.SetCreationTimestamp(metav1.Now())
		return s
	case remove:
		s.Object = old
		return s
	}
	o.SetUID(old.GetUID())
	o.SetCreationTimestamp(old.GetCreationTimestamp())
	// kubectl apply removes only the annotations that it has set itself.
	for _, name := range []string{meta.AnnotationKeyExternalName, meta.AnnotationKeyReconciliationPaused} {
		value, had := old.GetAnnotations()[name]
		if _, has := o.GetAnnotations()[name]; had && !has && !strings.Contains(old.GetAnnotations()[corev1.LastAppliedConfigAnnotation], `"`+name+`"`) {
			meta.AddAnnotations(o, map[string]string{name: value})
		}
	}

	immutable := ""
	if was, ok := old.(v1alpha1.RuleResource); ok {
		*o.(v1alpha1.RuleResource).Observed() = *was.Observed() //nolint:forcetypeassert // Both are of one kind.
	} else if was, ok := old.(v1alpha1.RoutingResource); ok {
		is, _ := o.(v1alpha1.RoutingResource)
		if *is.Observed() = *was.Observed(); is.Options().Backend != was.Options().Backend {
			immutable = desired.ForProvider + ".backend"
		}
	}
	if *o.GetProviderConfigReference() != *old.GetProviderConfigReference() {
		immutable = "spec.providerConfigRef"
	}
	if immutable != "" {
		err := problem.Invalid(immutable, "differs from the cluster's, and is immutable; create a new object")
		s.is(v1alpha1.ReasonInvalid, err.Error())
		p.Problems = append(p.Problems, it.Problem(input.Error, err))
	}
	return s
}

// inUse holds back the deletion of what the remaining objects still refer to,
// and returns those objects.
func (p *planner) inUse(ctx context.Context, leaving []*subject, staying []desired.Object) []desired.Object {
	catalog := manifest.NewCatalog(p.before.objects)
	var kept []desired.Object
	for queue := slices.Clone(staying); len(queue) > 0; queue = queue[1:] {
		// A user with one broken reference still uses what the others lead to.
		links, _ := desired.Resolve(ctx, catalog, queue[0])
		for _, s := range leaving {
			if s.outcome.State == "" && slices.Contains(links.Uses(), s.Object) {
				s.is(v1alpha1.ReasonInUse, desired.ID(queue[0])+" still uses it; delete that too, or move it elsewhere")
				kept, queue = append(kept, s.Object), append(queue, s.Object)
			}
		}
	}
	return kept
}

// twins lists the UIDs of the other objects of an object's name.
func (s state) twins(o desired.Object) []string {
	var out []string
	for _, twin := range s.catalog[desired.Query{Kind: o.KindName(), Namespace: o.GetNamespace(), ExternalName: desired.ExternalName(o)}] {
		if twin.GetUID() != o.GetUID() {
			out = append(out, desired.Holder(twin, "").UID)
		}
	}
	return out
}
