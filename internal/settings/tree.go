package settings

import (
	"context"
	"fmt"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Tree reads the section of one routing backend, for treestore.Open.
func (l Loader) Tree(ctx context.Context, spec *v1alpha1.ProviderConfigSpec, b v1alpha1.Backend) (treestore.Server, error) {
	field := "spec." + strings.ToLower(string(b))
	switch g, a := spec.Grafana, spec.Alertmanager; {
	case b == v1alpha1.BackendGrafana && g != nil:
		access, err := l.access(ctx, field, g.Access)
		return treestore.Server{Dialect: routing.Grafana, URL: g.URL, OrgID: g.OrgID, Access: access}, err
	case b == v1alpha1.BackendAlertmanager && a != nil:
		access, err := l.access(ctx, field, a.Access)
		return treestore.Server{Dialect: routing.Alertmanager, URL: a.URL, Tenant: a.Tenant, Access: access}, err
	}
	return treestore.Server{}, fmt.Errorf("%s is not set, and backend: %s needs it; add it", field, b)
}
