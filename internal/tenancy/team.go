// Package tenancy has the bounds that a provider config's spec.tenancy puts on a team.
// They apply to what an object wants and not to its spec, so every kind comes under
// them. docs/tenancy.md says what they stop, and what they do not. It does no I/O.
package tenancy

import (
	"context"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// Label carries a team's Kubernetes namespace on its alerts and recorded series.
const Label = "namespace"

// A Team is a Kubernetes namespace that a config does not trust.
type Team struct {
	Name string
	v1alpha1.Tenancy
}

// TeamOf gives the team of a Kubernetes namespace. ok is false if it has no bounds.
func TeamOf(cfg *v1alpha1.ProviderConfigSpec, namespace string) (t Team, ok bool) {
	if cfg == nil || cfg.Tenancy == nil || slices.Contains(cfg.Tenancy.Trusted, namespace) {
		return Team{}, false
	}
	return Team{Name: namespace, Tenancy: *cfg.Tenancy}, true
}

// A WantFunc works out what an object wants.
type WantFunc = func(context.Context, desired.Object, desired.Input) (desired.Wanted, error)

// Bound puts a kind under the bounds. What a team's object wants is then confined to that
// team, and what cannot be confined gives a problem.InvalidError that names the bound.
func Bound(want WantFunc) WantFunc {
	return func(ctx context.Context, o desired.Object, in desired.Input) (desired.Wanted, error) {
		t, ok := TeamOf(in.Config, o.GetNamespace())
		if !ok {
			return want(ctx, o, in)
		}
		bounded := t.wantInTree
		if _, inRuler := o.(v1alpha1.RuleResource); inRuler {
			bounded = t.wantInRuler
		}
		w, err := bounded(ctx, want, o, in)
		if err != nil {
			return desired.Wanted{}, err
		}
		return w, nil
	}
}

// outOfBounds gives the error for a field that breaks a bound. The message goes on from
// the field's name, and ends with the fix.
func outOfBounds(field, format string, args ...any) error {
	return problem.Invalid(field, "%s (the provider config's tenancy)", fmt.Sprintf(format, args...))
}

func inSpec(field string) string { return desired.ForProvider + "." + field }

func errAdopt() error {
	return outOfBounds(inSpec("adopt"),
		"is set, but a team cannot adopt; remove it, or leave the takeover to a trusted namespace")
}
