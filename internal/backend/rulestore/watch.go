package rulestore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Watch wakes an object when what it would see has changed.
type Watch struct {
	Addresses []rules.Address
	// SLO is the slo label of the figures that the object shows, if any.
	SLO string
	// Sight sums up all that the object's status and writes depend on, and Seen
	// is its result for the View that the object last acted on.
	Sight func(View) string
	Seen  string
	Wake  func()
}

// A survey is what the last poll found beyond single groups.
type survey struct {
	// names has every group of the tenant. It is nil before the first listing.
	names map[rules.Address]bool
	// listed is when the last listing began, or zero if it failed.
	listed time.Time
	// loaded has an entry for each group that was watched when the poll began.
	loaded    map[rules.Address][]mimir.LoadedRule
	loadedErr error
	// asked is set if an SLO was watching then, and samples if there was an answer.
	asked   bool
	samples map[string]model.Vector
}

func (s *survey) note(a rules.Address, exists bool) {
	switch {
	case s.names == nil:
	case exists:
		s.names[a] = true
	default:
		delete(s.names, a)
	}
}

// Watch replaces the watch with the id. The first one starts the polling.
func (t *Tenant) Watch(id string, w Watch) {
	t.mu.Lock()
	t.unwatch(id)
	t.watches[id] = &w
	for _, a := range w.Addresses {
		t.watched[a] = append(t.watched[a], &w)
	}
	t.mu.Unlock()
	t.poller.Do(func() { go t.pollForever() })
	// The tenant may have changed since the object took its View.
	t.check(&w)
}

// Unwatch ends a watch.
func (t *Tenant) Unwatch(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unwatch(id)
}

func (t *Tenant) unwatch(id string) {
	old := t.watches[id]
	if old == nil {
		return
	}
	delete(t.watches, id)
	for _, a := range old.Addresses {
		if t.watched[a] = slices.DeleteFunc(t.watched[a], func(w *Watch) bool { return w == old }); len(t.watched[a]) == 0 {
			delete(t.watched, a)
		}
	}
}

func (t *Tenant) check(w *Watch) {
	if w.Sight(t.View(w.Addresses, w.SLO)) != w.Seen {
		w.Wake()
	}
}

func (t *Tenant) watching() []*Watch {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.watches))
}

// look checks the watches on one group.
func (t *Tenant) look(a rules.Address) {
	t.mu.Lock()
	watches := slices.Clone(t.watched[a])
	t.mu.Unlock()
	for _, w := range watches {
		t.check(w)
	}
}

// A reach is how much of the tenant a poll could read.
type reach int

const (
	nothing reach = iota
	watchedGroups
	everything
)

func (t *Tenant) pollForever() {
	for last := everything; t.ctx.Err() == nil; turn.Sleep(t.ctx, t.opts.Poll) {
		now := t.poll()
		t.evaluation(t.ctx)
		for _, w := range t.watching() {
			// An object finds a failure, and its end, for itself. One without
			// groups has only the listing to go by.
			if worst := min(last, now); worst == nothing || worst == watchedGroups && len(w.Addresses) == 0 {
				w.Wake()
			} else {
				t.check(w)
			}
		}
		last = now
	}
}

// poll lists the tenant, or failing that reads the watched groups one by one. A
// busy ruler fails a large listing first, and to wake every object then would
// keep it busy.
func (t *Tenant) poll() reach {
	if _, err := t.list(t.ctx); err == nil {
		return everything
	}
	t.mu.Lock()
	addresses := slices.Collect(maps.Keys(t.watched))
	t.mu.Unlock()
	for _, a := range addresses {
		if _, err := t.ReadFresh(t.ctx, a); err != nil {
			t.mu.Lock()
			clear(t.groups)
			t.mu.Unlock()
			return nothing
		}
	}
	return watchedGroups
}

// Survey makes sure that the names in a View are fresh, or else no older than a
// poll or two.
func (t *Tenant) Survey(ctx context.Context, fresh bool) error {
	t.mu.Lock()
	listed := t.survey.listed
	t.mu.Unlock()
	if !fresh && time.Since(listed) < 2*t.opts.Poll {
		return nil
	}
	_, err := t.list(ctx)
	return err
}

// list reads the whole tenant, and returns its number of groups. It keeps the
// content of watched groups only.
func (t *Tenant) list(ctx context.Context) (int, error) {
	start := time.Now()
	all, err := t.client.List(ctx)

	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.survey.listed = time.Time{}
		return 0, fmt.Errorf("cannot list the tenant's groups: %w", err)
	}
	t.survey.listed = start
	t.survey.names = make(map[rules.Address]bool, len(all))
	for a := range all {
		t.survey.names[a] = true
	}
	for a, e := range t.groups {
		if e.at.After(start) {
			t.survey.note(a, e.doc.Stored().Exists())
		} else if t.watched[a] == nil {
			delete(t.groups, a)
		}
	}
	for a := range t.watched {
		g := all[a]
		g.Name = a.Group
		t.remember(a, g, start)
	}
	return len(all), nil
}

// evaluation reads the rules' health and the SLOs' figures, in one request each.
func (t *Tenant) evaluation(ctx context.Context) {
	watches := t.watching()
	all, loadedErr := t.client.Loaded(ctx)
	loaded := map[rules.Address][]mimir.LoadedRule{}
	for _, w := range watches {
		for _, a := range w.Addresses {
			if _, done := loaded[a]; !done {
				loaded[a] = shareText(all[a], t.known(a))
			}
		}
	}
	var samples map[string]model.Vector
	asked := slices.ContainsFunc(watches, func(w *Watch) bool { return w.SLO != "" })
	if asked {
		// Without figures the status shows none, which is the honest report.
		if vector, err := t.client.Query(ctx, slo.ReadingsQuery()); err == nil {
			samples = map[string]model.Vector{}
			for _, s := range vector {
				name := string(s.Metric[rules.SLOLabel])
				samples[name] = append(samples[name], s)
			}
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.survey.loaded, t.survey.loadedErr, t.survey.asked, t.survey.samples = loaded, loadedErr, asked, samples
}

// shareText keeps one copy of each expression that the ruler runs as it is stored.
func shareText(loaded []mimir.LoadedRule, doc rules.Document) []mimir.LoadedRule {
	stored := doc.Stored().Rules
	for i := range min(len(loaded), len(stored)) {
		if query := loaded[i].Query; strings.HasPrefix(stored[i].Expr, query) {
			loaded[i].Query = stored[i].Expr[:len(query)]
		}
	}
	return loaded
}
