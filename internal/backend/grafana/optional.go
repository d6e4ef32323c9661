package grafana

import (
	"context"
	"errors"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// readOptional adds the templates and inhibit rules to a configuration. Routes must go on
// working with a Grafana or a token that gives neither.
func (c *router) readOptional(ctx context.Context, d *discovery, cfg *routing.Config) (err error) {
	// without notes why a kind cannot be had. If the tree has marks of that kind, the
	// error stands: a holder that leaves would take its content for gone.
	without := func(kind, why string, err error) error {
		for _, s := range routing.Read(routing.Config{Root: cfg.Root}).Shares() {
			if err != nil && s.Key.Kind == kind {
				return err
			}
		}
		if cfg.Unsupported == nil {
			cfg.Unsupported = map[string]string{}
		}
		cfg.Unsupported[kind] = why
		return nil
	}

	if cfg.Templates, err = c.readTemplates(ctx); errors.Is(err, problem.ErrUnauthorized) {
		cfg.UnseenTemplates = true
		err = without(routing.TemplateKind, "the credentials may not read Grafana's templates; grant that", err)
	}
	if err != nil {
		return err
	}
	if d.noInhibition != noInhibitionAPI {
		cfg.Inhibitions, err = c.readInhibitions(ctx, d)
	}
	switch {
	case errors.Is(err, errNoInhibitionAPI):
		return without(routing.InhibitionKind, noInhibitionAPI, err)
	case errors.Is(err, problem.ErrUnauthorized):
		return without(routing.InhibitionKind, "the credentials may not read Grafana's inhibit rules; grant that", err)
	case err == nil && d.noInhibition != "":
		return without(routing.InhibitionKind, d.noInhibition, nil)
	}
	return err
}
