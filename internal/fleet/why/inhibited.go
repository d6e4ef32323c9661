package why

import (
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/common/model"
	"k8s.io/utils/ptr"

	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/store"
)

// inhibited names the alert that mutes the page, and the rule by which it does. sources has
// the fingerprints that the Alertmanager gives as the cause.
func (q *inquiry) inhibited(ctx context.Context, tree *store.Tree, doc routing.Document, sources []string) Link {
	// No alert has the label of the ownership marks, so this lists them all. The page is
	// inhibited even if the cause cannot be read.
	all, _ := tree.Backend.Alerts(ctx, routing.MarkLabel, "")
	var firing []map[string]string
	for _, a := range all {
		if slices.Contains(sources, ptr.Deref(a.Fingerprint, "")) {
			firing = append(firing, a.Labels)
		}
	}
	found, _ := doc.Inhibitors(q.labels, firing)
	if len(found) == 0 {
		return link(Broken, "Inhibited", "another alert inhibits it; see the backend's inhibit rules")
	}
	source, rule := model.LabelSet{}, found[0].Rule
	for name, value := range found[0].Alert {
		source[model.LabelName(name)] = model.LabelValue(value)
	}
	by := rule.String() + ", which no object holds"
	if rule.Name != "" {
		by = fmt.Sprintf("%s %s", routing.InhibitionKind, rule.Name)
	}
	return link(Broken, "Inhibited", "the alert %s inhibits it, by %s; if that is not meant, add a label that tells "+
		"them apart to the rule's equal", source, by)
}
