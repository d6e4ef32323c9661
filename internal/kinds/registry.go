// Package kinds is the one list of managed resource kinds. Each has a file here
// that says what its objects want in their backend, and what they show of it.
// The controllers and kubectl-slo learn of a kind only through this package.
package kinds

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/tenancy"
)

// A Kind is one kind of managed resource. Its functions take only objects of that kind.
type Kind struct {
	Name string
	// Uses names the kinds that it can refer to.
	Uses []string
	// Follows names the kinds of which any object in its namespace may bear on its content.
	Follows []string
	// Want works out what an object wants, within a team's bounds. Bad input gives a
	// problem.InvalidError, and a missing Secret a problem.MissingError.
	Want func(context.Context, desired.Object, desired.Input) (desired.Wanted, error)
	// Secrets names the Secrets that an object reads, in its own namespace.
	Secrets func(desired.Object) []string
	// Rules is set for a kind that lives in a ruler, and Routing for any other.
	Rules   *Rules
	Routing *Routing
}

var (
	registry = map[string]*Kind{}
	scheme   = newScheme()
)

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	_ = v1alpha1.AddToScheme(s) // It never fails.
	return s
}

func register[T desired.Object](k *Kind) *Kind {
	k.Name = reflect.TypeFor[T]().Elem().Name()
	k.Want = tenancy.Bound(k.Want)
	registry[k.Name] = k
	return k
}

// All lists the kinds, each after those that it can refer to.
func All() []*Kind {
	names := slices.Sorted(maps.Keys(registry))
	all := make([]*Kind, len(names))
	for i, name := range names {
		all[i] = registry[name]
	}
	slices.SortStableFunc(all, func(a, b *Kind) int { return a.Depth() - b.Depth() })
	return all
}

// Named gives the kind of that name, or nil.
func Named(name string) *Kind { return registry[name] }

// Of gives an object's kind.
func Of(o desired.Object) *Kind { return registry[o.KindName()] }

// Depth is the length of the longest chain of references that starts at this kind.
func (k *Kind) Depth() (depth int) {
	for _, name := range k.Uses {
		if name != k.Name {
			depth = max(depth, 1+registry[name].Depth())
		}
	}
	return depth
}

// Related lists the kinds that this one can refer to, or that can refer to it.
func (k *Kind) Related() []*Kind {
	return slices.DeleteFunc(All(), func(o *Kind) bool {
		return !slices.Contains(k.Uses, o.Name) && !slices.Contains(o.Uses, k.Name)
	})
}

// New returns an empty object.
func (k *Kind) New() desired.Object { return empty[desired.Object](k.Name) }

// NewList returns an empty list.
func (k *Kind) NewList() resource.ManagedList { return empty[resource.ManagedList](k.Name + "List") }

func empty[T runtime.Object](kind string) T {
	o, _ := scheme.New(v1alpha1.GroupVersion.WithKind(kind)) // Each API type registers itself.
	return as[T](o)
}

// as gives an object the type that its kind's functions take.
func as[T runtime.Object](o runtime.Object) T {
	typed, _ := o.(T)
	return typed
}

// Want follows an object's references, and works out what it wants. It fills in
// the input's Links and Backend.
func Want(ctx context.Context, o desired.Object, in *desired.Input) (w desired.Wanted, err error) {
	if r, ok := o.(v1alpha1.RoutingResource); ok {
		if in.Backend, err = desired.Backend(r, in.Config); err != nil {
			return w, err
		}
	}
	if in.Links, err = desired.Resolve(ctx, in.Catalog, o); err != nil {
		return w, err
	}
	return Of(o).Want(ctx, o, *in)
}
