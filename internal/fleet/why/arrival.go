package why

import (
	"context"
	"maps"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// Arrival is the short answer for a page with these labels: the link that would stop it
// in the Alertmanager, or else the receiver's. It makes no request, so it suits a whole fleet.
func Arrival(
	doc routing.Document, silences models.GettableSilences, labels map[string]string, at time.Time,
) (Link, []routing.Delivery) {
	q := &inquiry{Question: Question{At: at}}
	deliveries, err := doc.Deliveries(labels)
	switch {
	case err != nil:
		return q.unreadable(err), nil
	case len(deliveries) == 0:
		return link(Broken, "NoTree", "there is no routing tree; create a NotificationPolicy"), nil
	}
	if l := receiver(deliveries); l.Status != OK {
		return l, deliveries
	}
	timing, open := q.timing(doc, deliveries)
	if timing.Status != OK {
		return timing, deliveries
	}
	for _, s := range silences {
		if matchers, ok := mutes(s, labels, at); ok {
			return link(Broken, "Silenced", "a silence matches %s", matchers), deliveries
		}
	}
	return receiver(open), open
}

// Beyond follows a page that does not fire yet, from its route to its receivers. It needs
// no object, so it also serves an SLO that only other clusters have.
func Beyond(ctx context.Context, question Question, labels map[string]string) []Link {
	q := &inquiry{Question: question, progress: func(string) {}, labels: maps.Clone(labels)}
	q.delivery(ctx)
	return q.links
}
