package routing

import (
	"fmt"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Explain says why a wanted share is not held, and the way out.
func (v Verdict) Explain(d Dialect) string {
	list := func(names []string) string { return strings.Join(names, " and ") }
	switch {
	case v.State.Held():
		return ""
	case v.Rootless && d == Grafana:
		return "Grafana has not set up alerting for this organisation yet; this goes on by itself once it has"
	case v.Rootless:
		return "the tenant has no Alertmanager configuration, and there can be none without a root; " +
			"create a NotificationPolicy, in the same cluster and config as its ContactPoints"
	case v.Unsupported != "":
		return v.Unsupported
	case len(v.Redefined) > 0:
		return "spec.forProvider.template: " + v.Redefined[0].String()
	case len(v.Missing) > 0 && v.Key.Kind == ReceiverKind:
		return fmt.Sprintf("the backend has no %s yet, so notifications would fail; this goes on once the "+
			"NotificationTemplate in this namespace that defines it is Ready", strings.Join(v.Missing, " and no "))
	case len(v.Unheld) > 0:
		return fmt.Sprintf(
			"the object in this namespace for %s is not Ready, and alerts must not go by another's of that name; "+
				"this goes on once it is", list(v.Unheld))
	case len(v.Missing) > 0:
		return fmt.Sprintf("the backend has no %s; create what is missing, or correct the name",
			strings.Join(v.Missing, " and no "))
	case v.State == ownership.Conflict:
		return fmt.Sprintf(
			"a newer object holds this share under the same cluster name, %q; "+
				"give each cluster its own spec.cluster.name", v.Rival.Cluster)
	case v.State == ownership.Occupied && v.Protected:
		return fmt.Sprintf(
			"the backend has %s, which is built in or under a mark from a newer provider-slo; "+
				"use another name, or upgrade this cluster's provider", list(v.Clashes))
	case v.State == ownership.Occupied:
		return fmt.Sprintf("the backend already has %s, which no object owns; set adopt: true to take over",
			list(v.Clashes))
	case v.Key == RootKey:
		return fmt.Sprintf(
			"%s holds the root; this object takes over when that one goes, and a NotificationRoute adds routes "+
				"without the root", v.Rival)
	default:
		return fmt.Sprintf(
			"%s holds this name; this object takes over when that one goes, or give it another external name", v.Rival)
	}
}
