package prometheus

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// Relabel implements backend.Labeller. A missing label is always put back. Another value is
// replaced only once for each config, so two clusters that disagree do not take turns for ever.
func (r *ruler) Relabel(ctx context.Context, groups []rules.Address) error {
	names := map[string]bool{}
	for _, a := range groups {
		names[ObjectName(a.Namespace)] = true
	}
	objects, err := r.all(ctx)
	if err != nil {
		return err
	}
	r.labelledMu.Lock()
	defer r.labelledMu.Unlock()
	labelled := map[types.UID]bool{}
	for _, o := range objects {
		before := r.labelled[o.Metadata.UID]
		if labelled[o.Metadata.UID] = before; !o.isOurs() || !names[o.Metadata.Name] {
			continue
		}
		c := newChange(o)
		c.Metadata.Labels = map[string]string{}
		for name, value := range createdLabels(r.labels) {
			if has, ok := o.Metadata.Labels[name]; !ok || has != value && !before {
				c.Metadata.Labels[name] = value
			}
		}
		var patchErr error
		if len(c.Metadata.Labels) > 0 {
			patchErr = r.changed(o, r.client.patch(ctx, c))
		}
		labelled[o.Metadata.UID], err = before || patchErr == nil, errors.Join(err, patchErr)
	}
	r.labelled = labelled
	return err
}
