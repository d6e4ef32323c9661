package routing

import (
	"time"

	"github.com/prometheus/common/model"
)

// A Group is the alerts that one route notifies of together.
type Group struct {
	Delivery
	// Key is the same for all alerts of the group.
	Key string
	// Wait is the time until a new group's first notification, and Interval is the time
	// between later ones. Repeat is the time after which one is sent again without a change.
	Wait, Interval, Repeat time.Duration
}

// Groups gives the group that an alert with these labels joins on each of its routes.
func (d Document) Groups(labels map[string]string) ([]Group, error) {
	routes, err := d.match(labels)
	out := make([]Group, len(routes))
	for i, r := range routes {
		o, by := r.RouteOpts, model.LabelSet{}
		for name, value := range labels {
			if _, listed := o.GroupBy[model.LabelName(name)]; listed || o.GroupByAll {
				by[model.LabelName(name)] = model.LabelValue(value)
			}
		}
		out[i] = Group{
			Delivery: d.delivery(r), Key: r.ID() + by.String(),
			Wait: o.GroupWait, Interval: o.GroupInterval, Repeat: o.RepeatInterval,
		}
	}
	return out, err
}
