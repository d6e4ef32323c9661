package why

import (
	"context"
	"maps"
)

// DrillLabel is "true" on the alert of a drill, which is no page of its SLO.
const DrillLabel = "drill"

// Onward follows an alert that fires now, from the Alertmanager to its receivers.
func Onward(ctx context.Context, question Question, labels map[string]string) []Link {
	q := &inquiry{Question: question, progress: func(string) {}, labels: maps.Clone(labels), fired: true}
	q.delivery(ctx)
	return q.links
}
