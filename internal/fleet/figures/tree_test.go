package figures

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A reloader runs another configuration than it stores.
type reloader struct {
	*memory.Router
	loaded routing.Config
}

func (r reloader) Loaded(context.Context) (routing.Config, error) { return r.loaded, nil }

func TestATreeIsWhatItsServerRuns(t *testing.T) {
	stored := routing.Config{
		Root:      &routing.Route{Receiver: "pager"},
		Receivers: []routing.Receiver{{Name: "pager", Integrations: []routing.Integration{{Type: "webhook"}}}},
		Inhibitions: []routing.Inhibition{{
			Source: []routing.Matcher{{Name: "alertname", Op: "=", Value: "PowerCut"}},
			Target: []routing.Matcher{routing.EveryAlert},
		}},
	}
	quiet, busy := memory.NewRouter(memory.RouterOptions{}), memory.NewRouter(memory.RouterOptions{})
	busy.OnAlerts(func(_, _ string) (models.GettableAlerts, error) {
		return models.GettableAlerts{{Alert: models.Alert{Labels: models.LabelSet{"alertname": "PowerCut"}}}}, nil
	})
	for cause, router := range map[string]backend.Router{
		"": quiet, "Inhibited": busy,
		"NoIntegration": reloader{quiet, routing.Config{Root: &routing.Route{Receiver: "nobody"}}},
	} {
		tree, err := readTree(t.Context(), "", router, func(context.Context) (routing.Config, error) {
			return stored, nil
		})
		link, _ := tree.Arrival(map[string]string{"alertname": "Page"}, time.Now())
		if err != nil || link.Cause != cause {
			t.Errorf("want the cause %q, got %+v and %v", cause, link, err)
		}
	}
}
