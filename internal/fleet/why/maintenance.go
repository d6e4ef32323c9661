package why

import (
	"context"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/slo"
)

// burn compares the burn rates with the page's thresholds. The link is OK if a page is due. If
// one would be due but for maintenance, it names the windows.
func (q *inquiry) burn(ctx context.Context) Link {
	l := q.compare(ctx, q.anatomy.Page)
	if l.Status != Quiet {
		return l
	}
	recent, err := q.query(ctx, q.anatomy.Maintenance, q.At)
	if err != nil {
		return q.unreadable(err)
	}
	var names []string
	for _, s := range recent {
		if name := s.Metric[slo.MaintenanceLabel]; name != "" {
			names = append(names, string(name))
		}
	}
	if len(names) == 0 {
		return l
	}
	without := q.compare(ctx, q.anatomy.WithoutMaintenance)
	if without.Status != OK {
		return l
	}
	return link(Quiet, "Maintenance", "the MaintenanceWindow %s excuses the errors; without it, the burn rate is %s",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and "), without.Detail)
}
