package store

import (
	"errors"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// health is what the last poll found out about the running rules.
type health struct {
	// loaded has an entry for each group that was watched when the poll began.
	loaded    map[rules.Address][]backend.LoadedRule
	loadedErr error
	// warning is what the ruler said beside its list.
	warning string
	// inspection is empty unless the ruler is a backend.Inspector.
	inspection backend.Inspection
	// queried is set if an SLO was watching then. samples is by slo label.
	queried  bool
	samples  map[string]model.Vector
	queryErr error
}

// afterPoll reads the rules' health and the SLOs' figures.
func (r *Rules) afterPoll() {
	watches := r.allWatches()
	r.relabel(watches)
	all, err := r.Backend.Loaded(r.ctx)
	r.logOutcome("read the rules' health", err)
	h := health{loaded: map[rules.Address][]backend.LoadedRule{}, loadedErr: err}
	if warning, ok := errors.AsType[*backend.WarningError](err); ok {
		h.loadedErr, h.warning = nil, warning.Words
	}
	if inspector, ok := r.Backend.(backend.Inspector); ok && h.loadedErr == nil {
		h.inspection = inspector.Inspect(r.ctx, all)
	}
	for _, w := range watches {
		h.queried = h.queried || w.SLO != ""
		for _, a := range w.addresses {
			if _, done := h.loaded[a]; !done {
				h.loaded[a] = reuseExpressions(all[a], r.lastStored(a))
			}
		}
	}
	if h.queried {
		h.samples, h.queryErr = r.queryFigures(watches)
		r.logOutcome("query the SLOs' figures", h.queryErr)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.health = h
}

// relabel keeps the labels of the stored objects current, for the groups that may be updated.
func (r *Rules) relabel(watches []*watch[rules.Address]) {
	labeller, ok := r.Backend.(backend.Labeller)
	if !ok {
		return
	}
	var addresses []rules.Address
	for _, w := range watches {
		if w.MayUpdate {
			addresses = append(addresses, w.addresses...)
		}
	}
	r.logOutcome("label the stored objects", labeller.Relabel(r.ctx, addresses))
}

// reuseExpressions makes each expression that the ruler runs share its memory with
// the stored one, where they are equal.
func reuseExpressions(loaded []backend.LoadedRule, stored rules.Group) []backend.LoadedRule {
	for i := range min(len(loaded), len(stored.Rules)) {
		if query, expr := loaded[i].Query, stored.Rules[i].Expr; strings.HasPrefix(expr, query) {
			loaded[i].Query = expr[:len(query)]
		}
	}
	return loaded
}
