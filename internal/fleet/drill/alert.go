package drill

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

const (
	// shareKind is the kind of a drill's share and of its holder in ownership marks.
	shareKind = "Drill"
	// idLabel differs between drills. An Alertmanager would take an alert with the labels
	// of the last drill's for a repeat, and notify nobody.
	idLabel = "drill_id"
	// expression is true until a Unix time.
	expression = "vector(time()) < %d"
)

// An alert is a drill's one rule. It has a new group to itself, so that no group with
// real rules is written or reloaded.
type alert struct {
	id      string
	labels  map[string]string
	ends    time.Time
	address rules.Address
	claim   rules.Claim
}

// marked gives a page's labels with those of a drill.
func marked(page map[string]string, id string) map[string]string {
	labels := maps.Clone(page)
	labels[why.DrillLabel], labels[idLabel] = "true", id
	return labels
}

func (d *Drill) newAlert(start, ends time.Time) (alert, error) {
	slo, cfg, id := d.question.SLO, d.question.Config.Spec, ownership.Hash(rand.Text())
	a := alert{id: id, labels: marked(d.page, id), ends: ends}
	text := rules.Literal(fmt.Sprintf("This is a drill for the SLO %s. Nothing is wrong.", desired.ExternalName(slo)))
	rule := rules.Rule{
		Alert: a.labels[model.AlertNameLabel], Expr: fmt.Sprintf(expression, ends.Unix()),
		Labels: map[string]string{}, Annotations: map[string]string{"summary": text, "description": text},
	}
	can := desired.RulerCapabilities(cfg)
	for name, value := range a.labels {
		if name != model.AlertNameLabel && name != can.NamespaceLabel && name != can.GroupLabel {
			rule.Labels[name] = rules.Literal(value)
		}
	}

	r := desired.Renderer{Input: desired.Input{Config: cfg}, Location: d.wanted.Location}
	r.Location.Key.Kind = shareKind
	settings := rules.Settings{Interval: d.wanted.Parts[0].Want.Content.Body.Settings.Interval}
	part, err := r.Part("drill-"+id, rules.Block{Rules: []rules.Rule{rule}, Settings: settings}, false)
	holder := desired.Holder(slo, cfg.Cluster.Name)
	holder.Object.Kind, holder.UID, holder.Created = shareKind, id, start.Unix()
	a.address, a.claim = part.Address, rules.Claim{Holder: holder, Wants: []rules.Want{part.Want}}
	return a, err
}

func (d *Drill) write(ctx context.Context) bool {
	d.progress("Writing the rule")
	if _, err := d.rules.Ensure(ctx, d.alert.address, d.alert.claim); err != nil {
		return d.unfinished(ctx, "rule", err)
	}
	return d.step("rule", why.OK, "", "the ruler has stored %s", d.alert.address)
}

// remove runs after a failed write too, since that may have landed.
func (d *Drill) remove(ctx context.Context) {
	d.progress("Removing the rule")
	holder := d.alert.claim.Holder
	if _, err := d.rules.Ensure(ctx, d.alert.address, rules.Claim{Holder: holder}); err != nil {
		d.report.Inconclusive = true
		d.step("clean-up", why.Unknown, "",
			"%v; the alert ends by itself at %s, and a drill after that removes its rule",
			err, d.alert.ends.UTC().Format(time.RFC3339))
		return
	}
	d.step("clean-up", why.OK, "", "the rule is gone, and the Alertmanager drops the alert within minutes")
}

// removeLeftovers removes the rules of killed drills, if they were run in the same cluster
// and Kubernetes namespace and have ended. A drill that has not ended may still be running.
func (d *Drill) removeLeftovers(ctx context.Context) {
	d.progress("Looking for the rules of earlier drills")
	all, err := d.rules.Backend.List(ctx)
	ours := d.alert.claim.Holder
	for _, a := range rules.SortedAddresses(all.Documents) {
		if len(all.Documents[a].Rules) != 1 {
			continue
		}
		for _, share := range rules.Read(all.Documents[a]).Shares() {
			for _, h := range share.Mark.Holders {
				if h.Object.Kind == shareKind && h.Cluster == ours.Cluster &&
					h.Object.Namespace == ours.Object.Namespace && hasEnded(share.Content.Body.Rules[0]) {
					_, removal := d.rules.Ensure(ctx, a, rules.Claim{Holder: h.Holder})
					err = errors.Join(err, removal)
				}
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		d.warn("the rules of earlier drills may be left: %v", err)
	}
}

func hasEnded(r rules.Rule) bool {
	var ends int64
	_, err := fmt.Sscanf(r.Expr, expression, &ends)
	return err == nil && time.Now().Unix() >= ends
}
