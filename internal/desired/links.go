// Package desired has the parts from which each kind works out what an object wants
// in its backend: its references, its address, its rules and its routes.
package desired

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// An Object is a managed resource of any kind.
type Object = v1alpha1.Resource

// ForProvider is the path of the fields that users set.
const ForProvider = "spec.forProvider"

// A Query finds objects of one kind in one Kubernetes namespace, by at most one
// of name and external name.
type Query struct {
	Kind         string
	Namespace    string
	Name         string
	ExternalName string
}

// A Catalog finds objects: in a cluster, or in files. Its results are read-only.
type Catalog interface {
	Find(ctx context.Context, q Query) ([]Object, error)
}

// ExternalName is the object's name in the backend.
func ExternalName(o Object) string { return cmp.Or(meta.GetExternalName(o), o.DefaultExternalName()) }

// ID names an object within its Kubernetes namespace, as Kind/name.
func ID(o Object) string { return o.KindName() + "/" + o.GetName() }

// A Target is where a link leads: a name in the backend, and the local object of
// that name if there is one.
type Target struct {
	Name   string
	Object Object
}

// Links are an object's references, resolved. They are resolved afresh each
// time and never written to the spec, so editing a reference takes effect, and
// GitOps tools see no drift.
type Links struct {
	// Namespace and Group are the targets of the links to those two kinds.
	Namespace Target
	Group     Target
	// targets has every link's target, by its Field.
	targets map[string]Target
	// templates has the object that defines each template that a ContactPoint calls.
	templates map[string]Object
}

// Uses lists the objects referred to, each once, in the order of their IDs.
func (l Links) Uses() []Object {
	byID := map[string]Object{}
	for _, t := range l.targets {
		if t.Object != nil {
			byID[ID(t.Object)] = t.Object
		}
	}
	for _, o := range l.templates {
		byID[ID(o)] = o
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Object) int { return cmp.Compare(ID(a), ID(b)) })
}

// Resolve follows an object's references. With an error, it still gives those
// that it could follow.
func Resolve(ctx context.Context, c Catalog, o Object) (Links, error) {
	out := Links{targets: map[string]Target{}}
	var first error
	for _, l := range o.Links() {
		if l.Kind == v1alpha1.NotificationTemplateKind {
			called, err := calledTemplates(ctx, c, o)
			first, out.templates = cmp.Or(first, err), called
			continue
		}
		t, err := follow(ctx, c, o, l, out.Namespace.Name)
		first, out.targets[l.Field] = cmp.Or(first, err), t
		switch l.Kind {
		case v1alpha1.RuleGroupKind:
			out.Group = t
		case v1alpha1.RuleNamespaceKind:
			out.Namespace = t
		}
	}
	return out, first
}

func follow(ctx context.Context, c Catalog, o Object, l v1alpha1.Link, namespace string) (Target, error) {
	found, err := candidates(ctx, c, o, l)
	if err != nil || len(found) == 0 {
		return Target{Name: cmp.Or(l.Name, l.Default)}, err
	}
	object := preferred(ctx, c, found, namespace)
	if err := refuseCircle(ctx, c, o, l, object); err != nil {
		return Target{}, err
	}
	name := ExternalName(object)
	if l.Name != "" && l.Name != name {
		return Target{}, problem.Invalid(ForProvider+"."+l.Field,
			"is %q, but the reference leads to %q; remove one of them", l.Name, name)
	}
	return Target{Name: name, Object: object}, nil
}

// mayRefer reports whether one object may refer to another. Both must have the same
// provider config, and must not name different routing backends.
func mayRefer(a, b Object) bool {
	if *a.GetProviderConfigReference() != *b.GetProviderConfigReference() {
		return false
	}
	x, y := namedBackend(a), namedBackend(b)
	return x == y || x == "" || y == ""
}

// namedBackend is the routing backend that an object names, or has written to.
func namedBackend(o Object) v1alpha1.Backend {
	r, ok := o.(v1alpha1.RoutingResource)
	switch {
	case !ok:
		return ""
	case r.Observed().Placement != nil:
		return r.Observed().Placement.Backend
	default:
		return r.Options().Backend
	}
}

// candidates lists the objects that a link may mean, oldest first.
func candidates(ctx context.Context, c Catalog, o Object, l v1alpha1.Link) ([]Object, error) {
	find := func(q Query, keep func(Object) bool) ([]Object, error) {
		q.Kind, q.Namespace = l.Kind, o.GetNamespace()
		found, err := c.Find(ctx, q)
		if err != nil {
			return nil, fmt.Errorf("cannot look for a %s: %w", l.Kind, err)
		}
		found = slices.DeleteFunc(found, func(t Object) bool { return !keep(t) })
		slices.SortFunc(found, oldestFirst)
		return found, nil
	}
	sameConfig := func(t Object) bool { return mayRefer(o, t) }
	field := ForProvider + "." + l.Field
	refField := field + "Ref"
	if l.OnlyRef {
		refField = field
	}

	switch {
	case l.Ref != nil:
		found, err := find(Query{Name: l.Ref.Name}, func(t Object) bool { return t.GetName() == l.Ref.Name })
		if len(found) > 0 && !sameConfig(found[0]) {
			return nil, problem.Invalid(refField,
				"names %s, which has another providerConfigRef or backend; give both the same one", ID(found[0]))
		}
		if err != nil || len(found) > 0 {
			return found, err
		}
		if !l.Ref.Policy.IsResolutionPolicyOptional() {
			return nil, problem.Missing(refField,
				"there is no %s %q in namespace %q; create it, or correct the name", l.Kind, l.Ref.Name,
				o.GetNamespace())
		}
	case l.Selector != nil:
		found, err := find(Query{}, func(t Object) bool { return sameConfig(t) && selects(l, o, t) })
		if err != nil || len(found) > 0 {
			return staying(found), err
		}
		if !l.Selector.Policy.IsResolutionPolicyOptional() {
			return nil, problem.Missing(field+"Selector",
				"no %s with this providerConfigRef matches in namespace %q; create one, or correct the labels", l.Kind,
				o.GetNamespace())
		}
	}
	if name := cmp.Or(l.Name, l.Default); name != "" {
		found, err := find(Query{ExternalName: name}, sameConfig)
		return staying(found), err
	}
	return nil, nil
}

func oldestFirst(a, b Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetName(), b.GetName()))
}

// staying prefers the objects that are not being deleted: one that is being
// replaced must not wait for its successor's users.
func staying(found []Object) []Object {
	if rest := slices.DeleteFunc(slices.Clone(found), func(t Object) bool {
		return meta.WasDeleted(t)
	}); len(rest) > 0 {
		return rest
	}
	return found
}

func selects(l v1alpha1.Link, user, t Object) bool {
	for k, v := range l.Selector.MatchLabels {
		if got, ok := t.GetLabels()[k]; !ok || got != v {
			return false
		}
	}
	return l.Selector.MatchControllerRef == nil || !*l.Selector.MatchControllerRef || meta.HaveSameController(user, t)
}

// preferred picks, of several RuleGroups, the one in the user's own ruler namespace.
func preferred(ctx context.Context, c Catalog, found []Object, namespace string) Object {
	if len(found) > 1 && namespace != "" {
		for _, t := range found {
			if links, err := Resolve(ctx, c, t); err == nil && links.Namespace.Name == namespace {
				return t
			}
		}
	}
	return found[0]
}
