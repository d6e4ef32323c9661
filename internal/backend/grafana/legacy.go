package grafana

import "github.com/provider-slo/provider-slo/internal/backend/mimir"

// This serves the callers of mimir.New, which do not use backend.Ruler yet.
func init() { mimir.Grafana = RulerDriver }
