package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/tenancy"
)

// A state is a cluster's objects, configs and Secrets at one moment.
type state struct {
	objects []desired.Object
	catalog manifest.Catalog
	secrets desired.SecretReader
	// configs remembers what config has found, and starts with those of the files.
	configs map[string]connect.Config
	cluster *connect.Cluster
}

// A subject is an object that would be reconciled to another result.
type subject struct {
	desired.Object
	config connect.Config
	// item is set for an object of the files.
	item *manifest.Item
	// stuck is what holds back an object that the files can only set free.
	stuck xpv2.ConditionReason
	// rejected is set if the backend refuses the object now, and it would want the same.
	rejected bool
	// fixed is set if the outcome is known without a reconcile.
	fixed   bool
	outcome Outcome
	err     error
}

func (s *subject) is(state xpv2.ConditionReason, reason string) {
	s.outcome.State, s.outcome.Reason = string(state), reason
}

// fix settles the outcome for a reason that the controllers never see.
func (s *subject) fix(state xpv2.ConditionReason, reason string) {
	s.is(state, reason)
	s.fixed = true
}

func (s state) config(ctx context.Context, o desired.Object) (connect.Config, error) {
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

// summary sums up all that an object wants, or why it cannot say.
func (s state) summary(ctx context.Context, o desired.Object) string {
	cfg, err := s.config(ctx, o)
	if err != nil {
		return err.Error()
	}
	wanted, err := kinds.Want(ctx, o, &desired.Input{Config: cfg.Spec, Catalog: s.catalog, Secrets: s.secrets})
	text := fmt.Sprint(err, cfg.IdentityOf(o).AnyAccount(), wanted.Claim.Summary())
	if !wanted.Claim.WantsRoute() {
		// A contact point waits for the local templates that it calls.
		text += fmt.Sprint(slices.Sorted(maps.Keys(wanted.Claim.Through)))
	}
	if team, ok := tenancy.TeamOf(cfg.Spec, o.GetNamespace()); ok {
		// Whose receivers a team's routes may use is not part of what they want.
		text += fmt.Sprint("team", team.Trusted)
	}
	for _, p := range wanted.Parts {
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
func (p *planner) list(ctx context.Context, near []string) (err error) {
	c := p.cluster
	if p.before.objects, err = c.Objects(ctx, ""); !kerrors.IsForbidden(err) {
		return err
	}
	p.Notes = append(
		p.Notes, "You may not list other namespaces, so objects that wait there for this change are not planned.")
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
func (p *planner) load(ctx context.Context, b *manifest.Set, remove bool) ([]*subject, error) {
	c := p.cluster
	p.before = state{cluster: c, secrets: c.Secret, configs: map[string]connect.Config{}}
	p.after = state{cluster: c, secrets: c.Secret, configs: map[string]connect.Config{}}
	if !remove {
		p.after.secrets = b.Secrets(c.Secret)
		for _, cfg := range manifest.Objects[v1alpha1.Config](b) {
			p.after.configs[manifest.Name(cfg)] = connect.NewConfig(cfg, p.after.secrets)
		}
	}
	near := namespaces(b)
	if err := p.list(ctx, near); err != nil {
		return nil, err
	}
	dropped, err := b.Match(ctx, p.before.objects)
	if err != nil {
		return nil, err
	}
	others := map[string]desired.Object{}
	for _, o := range p.before.objects {
		others[manifest.Name(o)] = o
	}
	existing := maps.Clone(others)

	var subjects []*subject
	for _, it := range b.Items {
		if o, ok := it.Object.(desired.Object); ok {
			subjects = append(subjects, fromFile(it, o, others[manifest.Name(o)], remove))
			delete(others, manifest.Name(o))
		}
	}
	rest := slices.DeleteFunc(slices.Clone(p.before.objects), func(o desired.Object) bool {
		return others[manifest.Name(o)] == nil
	})
	all, asked := slices.Clone(rest), map[string]bool{}
	for _, s := range subjects {
		if exists := existing[s.outcome.Object] != nil; exists || !remove {
			all, asked[s.outcome.Object] = append(all, s.Object), remove
		}
	}
	for _, o := range dropped {
		// Crossplane deletes the parts that a service level no longer has.
		subjects = append(subjects, &subject{Object: o, outcome: Outcome{Object: manifest.Name(o)}})
		asked[manifest.Name(o)] = true
	}
	var deletions map[string]*deletion
	deletions, p.after.objects = findDeletions(ctx, all, asked)
	p.before.catalog, p.after.catalog = manifest.NewCatalog(p.before.objects), manifest.NewCatalog(p.after.objects)

	for _, o := range rest {
		reached := slices.Contains(near, "") || slices.Contains(near, o.GetNamespace())
		d := deletions[manifest.Name(o)]
		if reached && !asked[manifest.Name(o)] && (d != nil && d.finishes() ||
			!meta.WasDeleted(o) && p.before.summary(ctx, o) != p.after.summary(ctx, o)) {
			subjects = append(subjects, &subject{Object: o, outcome: Outcome{Object: manifest.Name(o)}})
		}
	}
	for _, s := range subjects {
		s.rejected = !asked[s.outcome.Object] && !remove &&
			s.GetCondition(xpv2.TypeReady).Reason == v1alpha1.ReasonRejected &&
			p.before.summary(ctx, existing[s.outcome.Object]) == p.after.summary(ctx, s.Object)
		// The reconciles change their own copy, and the catalogs keep the original.
		s.Object, _ = s.DeepCopyObject().(desired.Object)
		if d := deletions[s.outcome.Object]; d != nil {
			d.applyTo(s, asked[s.outcome.Object])
		}
		var err error
		if s.config, err = p.after.config(ctx, s.Object); err != nil && !s.fixed {
			return nil, fmt.Errorf("%s: %w", s.outcome.Object, err)
		}
	}
	return subjects, nil
}

// fromFile gives an object of the files the identity and memory of the one that
// it would replace.
func fromFile(it manifest.Item, o, old desired.Object, remove bool) *subject {
	s := &subject{Object: o, item: &it, outcome: Outcome{Object: manifest.Name(o)}}
	switch {
	case old == nil && remove:
		s.fix(Skipped, "it is not in the cluster")
		return s
	case old == nil:
		o.SetCreationTimestamp(metav1.Now())
		return s
	case remove:
		s.Object = old
		return s
	}
	o.SetUID(old.GetUID())
	o.SetDeletionTimestamp(old.GetDeletionTimestamp())
	o.SetFinalizers(old.GetFinalizers())
	if guardedByUsage(old) {
		meta.AddLabels(o, map[string]string{InUseLabel: "true"})
	}
	o.SetConditions(old.GetCondition(xpv2.TypeReady), old.GetCondition(xpv2.TypeUpToDate))
	// The generation rises if the spec differs, which is all that a decision asks of it.
	o.SetGeneration(old.GetGeneration())
	if !desired.SameSpec(o, old) {
		o.SetGeneration(old.GetGeneration() + 1)
	}
	o.SetCreationTimestamp(old.GetCreationTimestamp())
	// kubectl apply removes only the annotations that it has set itself.
	for _, name := range []string{
		meta.AnnotationKeyExternalName, meta.AnnotationKeyReconciliationPaused, RefusedDeletionAnnotation,
	} {
		value, had := old.GetAnnotations()[name]
		if _, has := o.GetAnnotations()[name]; had && !has &&
			!strings.Contains(old.GetAnnotations()[corev1.LastAppliedConfigAnnotation], `"`+name+`"`) {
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
		s.err = problem.Invalid(immutable, "differs from the cluster's, and is immutable; create a new object")
		s.fix(v1alpha1.ReasonInvalid, s.err.Error())
	}
	return s
}
