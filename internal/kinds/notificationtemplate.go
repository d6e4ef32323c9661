package kinds

import (
	"context"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A NotificationTemplate is a file of templates that contact points call.
var _ = registerRouting(routingKind[*v1alpha1.NotificationTemplate]{
	key: keyByName[*v1alpha1.NotificationTemplate], claim: claimTemplate,
})

func claimTemplate(
	_ context.Context, o *v1alpha1.NotificationTemplate, key ownership.Key, in desired.Input,
) (routing.Claim, error) {
	dialect := routing.Dialect(in.Backend)
	if err := routing.ValidateTemplateName(desired.ExternalNameField, key.Name, dialect); err != nil {
		return routing.Claim{}, err
	}
	t, err := routing.Template{Name: key.Name, Text: o.ForProvider.Template}.ForDialect(dialect)
	return claimOf(routing.WantTemplate(t), nil), inSpec(err)
}
