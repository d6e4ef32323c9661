package why

import (
	"context"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// This file judges links from given facts, for kubectl slo test, which has no backend.

// A Querier evaluates an instant vector.
type Querier func(ctx context.Context, expr string, at time.Time) (model.Vector, error)

// Measured judges an SLO's data at a time and, if it has some, the burn rate of its page.
func Measured(
	ctx context.Context, query Querier, o *v1alpha1.ServiceLevelObjective, spec slo.Spec, at time.Time,
) ([]Link, error) {
	anatomy, err := slo.Dissect(spec)
	if err != nil {
		return nil, err
	}
	q := &inquiry{Question: Question{SLO: o, At: at}, progress: func(string) {}, query: query, anatomy: anatomy}
	if q.add("data", q.data(ctx), ""); q.links[0].Status != OK {
		return q.links, nil
	}
	if o.ForProvider.Alerting.Page.Disabled {
		q.add("alert", PageDisabled(), "")
	} else {
		q.add("burn rate", q.burn(ctx), "")
	}
	return q.links, nil
}

// Route judges where a tree sends an alert.
func Route(doc routing.Document, labels map[string]string, taken []routing.Delivery) Link {
	l := (&inquiry{labels: labels}).route(doc, taken)
	l.Name = "route"
	return l
}

// Timing judges the timings of some routes at a time.
func Timing(doc routing.Document, deliveries []routing.Delivery, at time.Time) Link {
	l, _ := (&inquiry{Question: Question{At: at}}).timing(doc, deliveries)
	l.Name = "timing"
	return l
}

// Receiver judges whether the receivers of some routes can notify.
func Receiver(deliveries []routing.Delivery) Link {
	l := receiver(deliveries)
	l.Name = "receiver"
	return l
}

// RouteNames names some routes and their receivers, as the links do.
func RouteNames(deliveries ...routing.Delivery) string { return list(deliveries, routeName) }
