package kinds

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A ContactPoint is a receiver. Its Secrets are read again on every reconcile.
var _ = registerRouting(routingKind[*v1alpha1.ContactPoint]{
	uses:  []string{v1alpha1.NotificationTemplateKind},
	key:   keyByName[*v1alpha1.ContactPoint],
	claim: claimReceiver,
	secrets: func(o *v1alpha1.ContactPoint) (names []string) {
		for _, in := range o.ForProvider.Integrations {
			for _, ref := range in.SecretSettings {
				names = append(names, ref.Name)
			}
		}
		return names
	},
})

func claimReceiver(
	ctx context.Context, o *v1alpha1.ContactPoint, _ ownership.Key, in desired.Input,
) (routing.Claim, error) {
	r, version, err := receiver(ctx, o, in)
	c := claimOf(routing.WantReceiver(r), desired.TemplatesCalled(in))
	c.SecretsVersion = version
	return c, inSpec(err)
}

// receiver also gives a version of the secrets. Each value is hashed with its
// Secret's UID, which no backend sees, so the version gives no value away.
func receiver(ctx context.Context, o *v1alpha1.ContactPoint, s desired.Input) (routing.Receiver, string, error) {
	r := routing.Receiver{Name: desired.ExternalName(o)}
	var version strings.Builder
	for i, in := range o.ForProvider.Integrations {
		field := desired.Indexed("integrations", i)
		if s.Backend == v1alpha1.BackendAlertmanager && slices.Contains(desired.SilentIntegrations(s.Config), in.Type) {
			return r, "", problem.Invalid(field+".type",
				"is %q, which Mimir's Alertmanager stores and never sends; use webhook, "+
					"or if yours does send it, list it in the config's alertmanager.extraIntegrations", in.Type)
		}
		out := routing.Integration{
			Type: in.Type, DisableResolveMessage: in.DisableResolveMessage, Secrets: map[string]routing.Secret{},
		}
		if in.Settings != nil && json.Unmarshal(in.Settings.Raw, &out.Settings) != nil {
			return r, "", problem.Invalid(field+".settings", "is not a map; give each setting a name")
		}
		for _, path := range slices.Sorted(maps.Keys(in.SecretSettings)) {
			value, uid, err := secretValue(ctx, s.Secrets, desired.ForProvider+"."+field+".secretSettings."+path,
				o.Namespace, in.SecretSettings[path])
			if err != nil {
				return r, "", err
			}
			out.Secrets[path] = routing.Secret(value)
			version.WriteString(ownership.Hash(string(uid) + value))
		}
		r.Integrations = append(r.Integrations, out)
	}
	r, err := r.ForDialect(routing.Dialect(s.Backend))
	return r, version.String(), err
}

func secretValue(
	ctx context.Context, read desired.SecretReader, field, namespace string, ref v1alpha1.LocalSecretKeyRef,
) (string, types.UID, error) {
	if read == nil {
		return routing.UnreadSecret, "", nil
	}
	secret, err := read(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Name})
	if kerrors.IsNotFound(err) {
		return "", "", problem.Missing(field, "there is no Secret %q in namespace %q; create it", ref.Name, namespace)
	}
	if err != nil {
		return "", "", fmt.Errorf("%s: cannot read Secret %q: %w", field, ref.Name, err)
	}
	// A Secret made from a file can have a byte-order mark and a last line break.
	value := strings.TrimRight(strings.TrimPrefix(string(secret.Data[ref.Key]), "\ufeff"), "\r\n")
	if value == "" || !utf8.ValidString(value) {
		return "", "", problem.Missing(field,
			"Secret %q has no UTF-8 text under the key %q; add it, or correct the key", ref.Name, ref.Key)
	}
	return value, secret.UID, nil
}
