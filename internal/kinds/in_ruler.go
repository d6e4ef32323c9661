package kinds

import (
	"context"
	"encoding/json"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A ruleKind describes a kind that lives in a ruler. T is its object, and D its own
// part of status.atProvider.
type ruleKind[T v1alpha1.RuleResource, D any] struct {
	uses   []string
	place  func(context.Context, T, desired.Input) (desired.Place, error)
	render func(T, desired.Renderer) ([]desired.Part, error)
	// compose takes the place of render for a kind whose content depends on the objects of
	// the kinds that it follows. It completes what the object wants.
	compose func(context.Context, T, desired.Renderer, *desired.Wanted) error
	follows []string
	// details points at an object's D, and measure works it out anew from the one
	// that is shown. It must not modify its arguments.
	details func(T) *D
	measure func(loc desired.Location, v observed.Ruler, shown D) D

	// These are explained in Rules.
	exists            func(desired.Location, observed.Ruler) bool
	groups            func(desired.Location, observed.Ruler) ([]string, bool)
	hasData           func(desired.Location, observed.Ruler) bool
	page              func(T, desired.Wanted, *v1alpha1.ProviderConfigSpec) map[string]string
	remember          func(T, desired.Wanted)
	hasFigures        bool
	independentGroups bool
}

// Rules is what sets a kind in a ruler apart.
type Rules struct {
	// Details gives the kind's own part of an object's status.
	Details func(desired.Object) Details
	// Exists reports whether the ruler has what an object that only observes looks for.
	Exists func(desired.Location, observed.Ruler) bool
	// Groups is set for a kind that shows other groups than those with its rules. ok is false
	// while they are not known.
	Groups func(desired.Location, observed.Ruler) (names []string, ok bool)
	// HasFigures is set for a kind whose rules record figures under their slo label.
	HasFigures bool
	// HasData is set for a kind whose figures are a budget.
	HasData func(desired.Location, observed.Ruler) bool
	// Page is set for a kind that pages. It gives the page's labels, or nil if the
	// object has switched its page off.
	Page func(desired.Object, desired.Wanted, *v1alpha1.ProviderConfigSpec) map[string]string
	// Remember is optional. It puts in an object's status what the next Want must know of this one.
	Remember func(desired.Object, desired.Wanted)
	// IndependentGroups is set if one of an object's groups does not replace another,
	// so that it may leave one while another is still held up.
	IndependentGroups bool
}

// Details are a kind's own part of status.atProvider. They keep no reference to the object.
type Details interface {
	json.Marshaler
	// Measure gives the details as they should now be.
	Measure(desired.Location, observed.Ruler) Details
	// Cleared gives empty details.
	Cleared() Details
	// Record puts them in an object's status.
	Record(desired.Object)
}

func registerRules[T v1alpha1.RuleResource, D any](k ruleKind[T, D]) *Kind {
	r := &Rules{
		Details: func(o desired.Object) Details { return details[T, D]{&k, *k.details(as[T](o))} },
		Exists:  k.exists, Groups: k.groups, HasFigures: k.hasFigures, HasData: k.hasData,
		IndependentGroups: k.independentGroups,
	}
	if k.remember != nil {
		r.Remember = func(o desired.Object, w desired.Wanted) { k.remember(as[T](o), w) }
	}
	if k.page != nil {
		r.Page = func(o desired.Object, w desired.Wanted, cfg *v1alpha1.ProviderConfigSpec) map[string]string {
			return k.page(as[T](o), w, cfg)
		}
	}
	return register[T](&Kind{
		Uses: k.uses, Follows: k.follows, Want: k.want, Rules: r,
		Secrets: func(desired.Object) []string { return nil },
	})
}

func (k ruleKind[T, D]) want(ctx context.Context, o desired.Object, in desired.Input) (w desired.Wanted, err error) {
	place, err := k.place(ctx, as[T](o), in)
	if err == nil {
		w.Location, err = desired.Locate(o, place, in.Config)
	}
	if err != nil || desired.OnlyObserves(o) {
		return w, err
	}
	if r := (desired.Renderer{Input: in, Location: w.Location}); k.compose != nil {
		err = k.compose(ctx, as[T](o), r, &w)
	} else {
		w.Parts, err = k.render(as[T](o), r)
	}
	if err != nil {
		return desired.Wanted{}, problem.Within(desired.ForProvider, err)
	}
	return w, nil
}

type details[T v1alpha1.RuleResource, D any] struct {
	kind  *ruleKind[T, D]
	value D
}

func (d details[T, D]) MarshalJSON() ([]byte, error) { return json.Marshal(d.value) }

func (d details[T, D]) Measure(loc desired.Location, v observed.Ruler) Details {
	return details[T, D]{d.kind, d.kind.measure(loc, v, d.value)}
}

func (d details[T, D]) Cleared() Details { return details[T, D]{kind: d.kind} }

func (d details[T, D]) Record(o desired.Object) { *d.kind.details(as[T](o)) = d.value }
