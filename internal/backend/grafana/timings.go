package grafana

import (
	"context"
	"fmt"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/provisioning"

	"github.com/provider-slo/provider-slo/internal/routing"
)

func (c *router) readTimings(ctx context.Context) ([]routing.Timing, error) {
	var list []routing.Timing
	_, err := provision(c, nil, provisioning.ClientService.GetMuteTimingsWithParams,
		provisioning.NewGetMuteTimingsParamsWithContext(ctx), readInto[provisioning.GetMuteTimingsOK](&list))
	return list, err
}

func timingVersion(base routing.Config, name string) (version string, exists bool) {
	if i := slices.IndexFunc(base.Timings, func(t routing.Timing) bool { return t.Name == name }); i >= 0 {
		return base.Timings[i].Version, true
	}
	return "", false
}

func (c *router) putTiming(ctx context.Context, base routing.Config, t routing.Timing) error {
	var exists bool
	var err error
	if t.Version, exists = timingVersion(base, t.Name); exists {
		params := provisioning.NewPutMuteTimingParamsWithContext(ctx).WithName(t.Name)
		_, err = provision(c, nil, provisioning.ClientService.PutMuteTiming, params, withBody(t))
	} else {
		params := provisioning.NewPostMuteTimingParamsWithContext(ctx)
		_, err = provision(c, nil, provisioning.ClientService.PostMuteTiming, params, withBody(t))
	}
	if err != nil {
		return fmt.Errorf("cannot save mute timing %q: %w", t.Name, err)
	}
	return nil
}

func (c *router) deleteTiming(ctx context.Context, base routing.Config, name string) error {
	version, exists := timingVersion(base, name)
	if !exists {
		return nil
	}
	_, err := provision(c, nil, provisioning.ClientService.DeleteMuteTiming,
		provisioning.NewDeleteMuteTimingParamsWithContext(ctx).WithName(name).WithVersion(&version))
	if err != nil {
		return fmt.Errorf("cannot delete mute timing %q: %w", name, err)
	}
	return nil
}
