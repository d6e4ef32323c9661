package kinds

import (
	"context"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A routingKind describes a kind that lives in a routing backend. T is its object.
type routingKind[T v1alpha1.RoutingResource] struct {
	uses  []string
	key   func(T, *v1alpha1.ProviderConfigSpec) ownership.Key
	claim func(context.Context, T, ownership.Key, desired.Input) (routing.Claim, error)
	// secrets and advice are optional.
	secrets func(T) []string
	advice  func(routing.Body, *v1alpha1.ProviderConfigSpec) Advice
}

// Advice is a judgement of valid content. If its condition is false, the message goes on
// from the field's name, and validate gives it as a warning.
type Advice struct {
	Field string
	xpv2.Condition
}

// Routing is what sets a kind in a routing backend apart.
type Routing struct {
	// Key gives the key of an object's share.
	Key func(desired.Object, *v1alpha1.ProviderConfigSpec) ownership.Key
	// Advice judges the content that an object wants. It is nil for most kinds.
	Advice func(routing.Body, *v1alpha1.ProviderConfigSpec) Advice
}

func registerRouting[T v1alpha1.RoutingResource](k routingKind[T]) *Kind {
	return register[T](&Kind{
		Uses: k.uses, Want: k.want,
		Secrets: func(o desired.Object) []string {
			if k.secrets == nil {
				return nil
			}
			return k.secrets(as[T](o))
		},
		Routing: &Routing{
			Advice: k.advice,
			Key: func(o desired.Object, cfg *v1alpha1.ProviderConfigSpec) ownership.Key {
				return k.key(as[T](o), cfg)
			},
		},
	})
}

func (k routingKind[T]) want(ctx context.Context, object desired.Object, in desired.Input) (desired.Wanted, error) {
	o := as[T](object)
	w := desired.Wanted{Key: k.key(o, in.Config)}
	if desired.OnlyObserves(o) {
		return w, nil
	}
	err := routing.ValidateName(desired.ExternalNameField, desired.ExternalName(o))
	if err == nil {
		w.Claim, err = k.claim(ctx, o, w.Key, in)
	}
	if err != nil {
		return desired.Wanted{}, err
	}
	w.Claim.Wants[0].Adopt = o.Options().Adopt
	return w, nil
}

// keyByName is for content that has one name in the backend, whichever Kubernetes
// namespace it comes from.
func keyByName[T desired.Object](o T, _ *v1alpha1.ProviderConfigSpec) ownership.Key {
	return ownership.Key{Kind: o.KindName(), Name: desired.ExternalName(o)}
}

func claimOf(w routing.Want, through map[string]ownership.Holder) routing.Claim {
	return routing.Claim{Claim: ownership.Claim[routing.Body]{Wants: []routing.Want{w}}, Through: through}
}

// inSpec completes the path of an error in one of the object's own fields.
func inSpec(err error) error { return problem.Within(desired.ForProvider, err) }
