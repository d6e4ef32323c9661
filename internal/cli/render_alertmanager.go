package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	amconfig "github.com/prometheus/alertmanager/config"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func (a *app) renderAlertmanager(ctx context.Context, r rendering) error {
	routes, found := r.set.Routing(ctx, r.cluster)
	problems := append(r.problems, found...) //nolint:gocritic // r is a copy.
	if !problems.Failed() && (routes.Root == nil || routes.Dialect != routing.Alertmanager) {
		problems = append(problems, input.Problem{
			Severity: input.Error,
			Message:  "the files have no routing object for an Alertmanager; check the paths, and the objects' backend",
		})
	}
	if err := a.report(problems); err != nil {
		return err
	}
	file, err := alertmanager.Render(routes)
	if err != nil {
		return err
	}
	if _, err := amconfig.Load(file.Config); err != nil {
		a.note("warning: on its own, this file does not load (%s); the tenant's global section may have what it lacks",
			routing.LoaderMessage(err, nil))
	}
	if r.templateDir != "" {
		if err := writeTemplates(r.templateDir, file.Templates); err != nil {
			return fmt.Errorf("cannot write the templates: %w", err)
		}
	}
	asJSON, err := kyaml.YAMLToJSON([]byte(file.Config))
	if err != nil {
		return fmt.Errorf("cannot write JSON: %w", err)
	}
	return a.printFile(json.RawMessage(asJSON), func() string { return file.Config })
}

// writeTemplates relies on the names having been checked for an Alertmanager, so none has a folder in it.
func writeTemplates(dir string, templates map[string]string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for name, text := range templates {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
