package grafana

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/provisioning"
	"github.com/grafana/grafana-openapi-client-go/models"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func (c *router) readTemplates(ctx context.Context) ([]routing.Template, error) {
	list, err := provision(c, nil, provisioning.ClientService.GetTemplatesWithParams,
		provisioning.NewGetTemplatesParamsWithContext(ctx))
	if err != nil {
		return nil, err
	}
	var out []routing.Template
	for _, t := range list.Payload {
		if t != nil {
			out = append(out, routing.Template{
				Name: t.Name, Text: t.Template, Version: t.Version, Provenance: sourceOf(string(t.Provenance)),
			})
		}
	}
	slices.SortFunc(out, func(a, b routing.Template) int { return cmp.Compare(a.Name, b.Name) })
	return out, nil
}

// writableTemplate gives the template of a name, and fails if it must not be changed.
func writableTemplate(list []routing.Template, name string) (t routing.Template, exists bool, _ error) {
	i := slices.IndexFunc(list, func(t routing.Template) bool { return t.Name == name })
	switch {
	case i < 0:
		return t, false, nil
	case list[i].Provenance != "":
		return t, true, errSource("template", name, list[i].Provenance)
	}
	return list[i], true, nil
}

func (c *router) putTemplate(ctx context.Context, base routing.Config, t routing.Template) error {
	old, exists, err := writableTemplate(base.Templates, t.Name)
	if err == nil && !exists {
		err = c.stillNoTemplate(ctx, t.Name)
	}
	if err != nil {
		return err
	}
	_, err = provision(c, nil, provisioning.ClientService.PutTemplate,
		provisioning.NewPutTemplateParamsWithContext(ctx).WithName(t.Name).
			WithBody(&models.NotificationTemplateContent{Template: t.Text, Version: old.Version}))
	if err != nil {
		return fmt.Errorf("cannot save template %q: %w", t.Name, err)
	}
	return nil
}

// stillNoTemplate looks again just before a creation, since the request that creates a
// template also overwrites one.
func (c *router) stillNoTemplate(ctx context.Context, name string) error {
	now, err := c.readTemplates(ctx)
	if _, exists, _ := writableTemplate(now, name); exists {
		return problem.Errorf(problem.ErrConflict, "somebody has just created the template %q; this is retried", name)
	}
	return err
}

func (c *router) deleteTemplate(ctx context.Context, base routing.Config, name string) error {
	old, exists, err := writableTemplate(base.Templates, name)
	if err != nil || !exists {
		return err
	}
	_, err = provision(c, nil, provisioning.ClientService.DeleteTemplate,
		provisioning.NewDeleteTemplateParamsWithContext(ctx).WithName(name).WithVersion(&old.Version))
	if err != nil {
		return fmt.Errorf("cannot delete template %q: %w", name, err)
	}
	return nil
}
