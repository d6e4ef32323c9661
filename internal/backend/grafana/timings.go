package grafana

import (
	"context"
	"fmt"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/provisioning"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func (c *router) readTimings(ctx context.Context) ([]routing.Timing, error) {
	var list []struct {
		routing.Timing
		Provenance string `json:"provenance"`
	}
	_, err := provision(c, nil, provisioning.ClientService.GetMuteTimingsWithParams,
		provisioning.NewGetMuteTimingsParamsWithContext(ctx), readInto[provisioning.GetMuteTimingsOK](&list))
	var out []routing.Timing
	for _, t := range list {
		t.Source = sourceOf(t.Provenance)
		out = append(out, t.Timing)
	}
	return out, err
}

// sourceOf gives a provenance if it is one that the provider must not write over, such as a file.
func sourceOf(provenance string) string {
	if provenance == "api" {
		return ""
	}
	return provenance
}

// errSource is the refusal to change what has such a provenance.
func errSource(what, name, source string) error {
	return problem.Errorf(problem.ErrRejected, "Grafana's %s %q has the provenance %q, so its source would undo "+
		"any change; remove it from that source first, or use another name", what, name, source)
}

// checkSource refuses to change a timing that has a source.
func checkSource(base routing.Config, name string) error {
	for _, t := range base.Timings {
		if t.Name == name && t.Source != "" {
			return errSource("mute timing", name, t.Source)
		}
	}
	return nil
}

// checkActiveTimings refuses to add an active timing where Grafana would drop or ignore it.
func (c *router) checkActiveTimings(ctx context.Context, change routing.Change) error {
	uses := func(root *routing.Route) (n int) {
		if root != nil {
			root.Walk(func(r routing.Route) { n += len(r.ActiveTimings) })
		}
		return n
	}
	if uses(change.Root) <= uses(change.Base.Root) {
		return nil
	}
	d, err := c.discover(ctx)
	if err == nil && d.ignoresActiveTimings {
		err = problem.Errorf(problem.ErrRejected, "activeTimings need Grafana 12.1 or newer, and this one would "+
			"notify at all hours; use muteTimings for the other hours, or upgrade Grafana")
	}
	return err
}

func timingVersion(base routing.Config, name string) (version string, exists bool) {
	if i := slices.IndexFunc(base.Timings, func(t routing.Timing) bool { return t.Name == name }); i >= 0 {
		return base.Timings[i].Version, true
	}
	return "", false
}

func (c *router) putTiming(ctx context.Context, base routing.Config, t routing.Timing) error {
	err := checkSource(base, t.Name)
	if err != nil {
		return err
	}
	var exists bool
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
	if err := checkSource(base, name); err != nil || !exists {
		return err
	}
	_, err := provision(c, nil, provisioning.ClientService.DeleteMuteTiming,
		provisioning.NewDeleteMuteTimingParamsWithContext(ctx).WithName(name).WithVersion(&version))
	if err != nil {
		return fmt.Errorf("cannot delete mute timing %q: %w", name, err)
	}
	return nil
}
